//! Finds the files that apply, and stacks their documents in Spring Boot's order.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::entry::{Budget, Document, Entry, Form, is_false_space};
use super::section::Section;
use super::stack::Stack;
use super::{Env, profiles, properties, yaml};
use crate::Result;
use crate::config::address::list_items;
use crate::config::explain::printable;
use crate::config::value::Value;
use crate::config::{Origin, config_error, text_file};

/// Lowest first.
const EXTENSIONS: [&str; 3] = ["yaml", "yml", "properties"];
const MAX_FILES: usize = 256;

pub(super) struct Files<'a> {
    roots: &'a [PathBuf],
    env: &'a Env,
    /// Each file is read once, though the stack is built again as profiles become known.
    parsed: HashMap<PathBuf, Rc<[Document]>>,
    budget: Budget,
    profiles: Option<Vec<String>>,
    /// The profiles that a file or document is there for.
    mentioned: BTreeSet<String>,
    stacked: BTreeSet<PathBuf>,
    stack: Stack,
}

impl<'a> Files<'a> {
    pub fn new(roots: &'a [PathBuf], env: &'a Env) -> Self {
        let (parsed, budget, profiles, mentioned, stacked, stack) = Default::default();
        Self { roots, env, parsed, budget, profiles, mentioned, stacked, stack }
    }

    pub fn load(mut self, chosen: &[String]) -> Result<Stack> {
        self.stack_all()?;
        let mut active = profiles::active(&self.stack, chosen)?;
        // Before Boot 2.4 a profile's own file could include further profiles.
        while self.profiles.as_ref() != Some(&active) {
            self.profiles = Some(active.clone());
            self.stack_all()?;
            profiles::extend(&mut active, profiles::included(&self.stack)?, &self.stack)?;
        }
        let groups = self.stack.section("spring.profiles.group");
        for name in chosen.iter().filter(|name| !self.mentioned.contains(*name)) {
            if groups.other(name).is_none() {
                self.stack.warn(format!("no file or document is for the profile {name:?}"));
            }
        }
        let roots: Vec<_> = self.roots.iter().map(|root| root.display().to_string()).collect();
        self.stack.description = match roots.is_empty() {
            true => "the environment".into(),
            false => format!("{} (profiles: {})", roots.join(", "), active.join(", ")),
        };
        Ok(self.stack)
    }

    fn stack_all(&mut self) -> Result<()> {
        (self.stack, self.stacked) = (Stack::over(self.env)?, BTreeSet::new());
        for root in self.roots {
            self.stack.folder = if root.is_dir() { root } else { root.parent().unwrap_or(root) }.into();
            self.stack_location(root, None)?;
        }
        for root in
            self.roots.iter().filter(|root| root.file_stem().is_some_and(|stem| stem == "application"))
        {
            let siblings = EXTENSIONS.iter().map(|extension| root.with_extension(extension));
            for unread in siblings.filter(|sibling| sibling.is_file() && !self.stacked.contains(sibling)) {
                let unread = printable(&unread.display().to_string());
                self.stack.warn(format!("{unread} is not read; name its folder to read every file there"));
            }
        }
        Ok(())
    }

    /// A file or a folder's application files, then their siblings for each profile.
    fn stack_location(&mut self, path: &Path, format: Option<&str>) -> Result<()> {
        if self.stacked.contains(path) {
            return Ok(());
        }
        let stems = match path.is_dir() {
            true => vec![path.join("application"), path.join("config").join("application")],
            false => vec![path.with_extension("")],
        };
        if !path.is_dir() {
            self.stack_file(path, format)?;
        } else {
            self.stacked.insert(path.into());
            stems.iter().try_for_each(|stem| self.stack_siblings(stem, "").map(drop))?;
        }
        for profile in self.profiles.clone().unwrap_or_default() {
            for stem in &stems {
                if self.stack_siblings(stem, &format!("-{profile}"))? {
                    self.mentioned.insert(profile.clone());
                }
            }
        }
        Ok(())
    }

    /// Whether there were any.
    fn stack_siblings(&mut self, stem: &Path, suffix: &str) -> Result<bool> {
        let paths = EXTENSIONS.iter().map(|extension| {
            let mut path = stem.as_os_str().to_owned();
            path.push(format!("{suffix}.{extension}"));
            PathBuf::from(path)
        });
        paths
            .filter(|path| path.is_file())
            .try_fold(false, |_, path| self.stack_file(&path, None).map(|()| true))
    }

    fn stack_file(&mut self, path: &Path, format: Option<&str>) -> Result<()> {
        if !self.stacked.insert(path.into()) {
            return Ok(());
        } else if self.stacked.len() > MAX_FILES {
            return Err(config_error(format!("{}: over the limit of {MAX_FILES} files", path.display())));
        }
        if !self.parsed.contains_key(path) {
            self.parsed.insert(path.into(), parse_file(path, format, &self.budget)?.into());
        }
        for document in self.parsed[path].clone().iter() {
            if !profiles::selects(document, self.profiles.as_deref(), &self.stack, &mut self.mentioned)? {
                continue;
            }
            self.stack.push(document.iter().cloned());
            // Such a key falls out of its section, where nothing else would notice it.
            let is_astray = |entry: &&Entry| {
                entry
                    .path
                    .iter()
                    .any(|element| element.starts_with(is_false_space) || element.ends_with(is_false_space))
            };
            if let Some(entry) = document.iter().find(is_astray) {
                self.stack.warn(format!(
                    "{}: the key has a no-break or invisible space, so it is not read",
                    printable(&entry.origin.to_string())
                ));
            }
            let Some(imports) = Section::of(&self.stack, document, ["spring.config"]).other("import") else {
                continue;
            };
            let folder = path.parent().unwrap_or(path);
            match imports.items() {
                Ok(items) => list_items(items).try_for_each(|item| self.import(&imports, item, folder))?,
                // It may well have nothing to do with Redis.
                Err(error) => self.stack.warn(format!("{error}; nothing is imported")),
            }
        }
        Ok(())
    }

    fn import(&mut self, imports: &Value, item: &str, folder: &Path) -> Result<()> {
        self.stack.budget.spend(item.len()).map_err(|cause| imports.error(cause))?;
        let location = item.strip_prefix("optional:").unwrap_or(item);
        let is_optional = location.len() < item.len();
        let hinted = location.strip_suffix(']').and_then(|rest| rest.rsplit_once("[."));
        let (location, format) =
            hinted.map_or((location, None), |(location, format)| (location, Some(format)));
        let (scheme, rest) =
            location.split_once(':').filter(|(scheme, _)| scheme.len() > 1).unwrap_or_default();
        let path = match scheme {
            "" | "file" => text_file::locate(location, folder),
            "classpath" => text_file::locate(location, &self.stack.folder),
            "configtree" => text_file::locate(rest, folder),
            _ => {
                self.stack.warn(imports.remark(format!("settings that come from {scheme} are not read")));
                return Ok(());
            }
        };
        if !path.exists() {
            return if is_optional { Ok(()) } else { Err(imports.refuse(location, "does not exist")) };
        } else if scheme != "configtree" {
            return self.stack_location(&path, format);
        }
        let mut document = Vec::new();
        read_tree(&path, "", &self.budget, &mut document).map_err(|cause| imports.error(cause))?;
        self.stack.push(document);
        Ok(())
    }
}

/// Parses by `format`, or else by the file's extension.
pub(super) fn parse_file(path: &Path, format: Option<&str>, budget: &Budget) -> Result<Vec<Document>> {
    let refuse = |cause: &str| config_error(format!("{}: {cause}", path.display()));
    let text = text_file::read(path).map_err(|error| refuse(&format!("cannot be read: {error}")))?;
    if text.contains('\0') {
        return Err(refuse("not a text file; save it as UTF-8"));
    }
    let origin = |line| Origin::File { path: path.into(), line, variables: Vec::new() };
    match format
        .or(path.extension().and_then(|extension| extension.to_str()))
        .map(str::to_lowercase)
        .as_deref()
    {
        Some("properties") => properties::parse(&text, &origin, budget),
        Some("yml" | "yaml" | "json") => yaml::parse(&text, &origin, budget),
        _ => Err(refuse("the name must end in .yml, .yaml, .json or .properties")),
    }
}

/// A folder with one file for each key, as Kubernetes and Docker mount secrets.
fn read_tree(path: &Path, name: &str, budget: &Budget, document: &mut Document) -> Result<(), String> {
    let unreadable = |error| format!("{} cannot be read: {error}", path.display());
    budget.spend(name.len())?;
    if path.is_file() {
        let text = text_file::read(path).map_err(unreadable)?;
        budget.spend_on_entry(name, &text)?;
        let origin = Origin::File { path: path.into(), line: 1, variables: Vec::new() };
        document.push(Entry::new(
            name.into(),
            text.trim_end_matches(['\r', '\n']).into(),
            Form::Text,
            origin,
        ));
    } else if path.is_dir() {
        for child in path.read_dir().map_err(unreadable)? {
            let child = child.map_err(unreadable)?;
            let key = child.file_name().to_string_lossy().into_owned();
            // Kubernetes keeps each version of the files in a `..` folder.
            if !key.starts_with("..") {
                read_tree(&child.path(), format!("{name}.{key}").trim_start_matches('.'), budget, document)?;
            }
        }
    }
    Ok(())
}
