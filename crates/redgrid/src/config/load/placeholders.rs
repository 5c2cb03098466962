//! `${name}` and `${name:default}`, or Redisson's `${name:-default}`.

use super::entry::{Entry, Form};
use super::stack::Stack;
use crate::Result;
use crate::config::Origin;
use crate::config::value::Dialect;

const MAX_DEPTH: usize = 32;

pub(super) struct Filled {
    pub text: String,
    pub form: Form,
}

struct Filler<'a> {
    entry: &'a Entry,
    stack: &'a Stack,
    dialect: Dialect,
    form: Form,
    variables: Vec<String>,
}

/// The text of `entry` with its placeholders filled. The variables that filled them are added to `origin`.
pub(super) fn fill(entry: &Entry, stack: &Stack, dialect: Dialect, origin: &mut Origin) -> Result<Filled> {
    let mut filler = Filler { entry, stack, dialect, form: Form::Text, variables: Vec::new() };
    let text = filler.entry_text(entry, 0).map_err(|cause| entry.error(cause))?;
    if let Origin::File { variables, .. } = origin {
        variables.extend(filler.variables);
        variables.dedup();
    }
    Ok(Filled { text, form: filler.form })
}

impl Filler<'_> {
    fn entry_text(&mut self, entry: &Entry, depth: usize) -> Result<String, String> {
        match entry.form {
            Form::Flawed(why) => return Err(why.into()),
            Form::Retyped | Form::Quoted => self.form = entry.form,
            Form::Text | Form::Block => {}
        }
        match &entry.origin {
            Origin::Deserialized => Ok(entry.text.clone()),
            // A password from the environment may hold anything.
            Origin::Environment(name) if depth > 0 => {
                self.variables.push(name.clone());
                self.expand(&entry.text, depth).or_else(|_| {
                    self.stack.budget.spend(entry.text.len())?;
                    Ok(entry.text.clone())
                })
            }
            _ if is_maven_placeholder(entry.text.trim()) => {
                Err("this is a Maven placeholder; use the file that the build writes to target/classes"
                    .into())
            }
            _ => self.expand(&entry.text, depth),
        }
    }

    fn expand(&mut self, mut text: &str, depth: usize) -> Result<String, String> {
        if depth > MAX_DEPTH {
            return Err(format!("a placeholder refers to itself, or they nest deeper than {MAX_DEPTH}"));
        }
        self.stack.budget.spend(text.len())?;
        let mut filled = String::new();
        while let Some((before, after)) = text.split_once("${") {
            if let Some(before) = before.strip_suffix('\\') {
                filled.extend([before, "${"]);
                text = after;
            } else if let Some((inside, after)) = split_outside_braces(after, '}') {
                filled.extend([before, &self.placeholder(inside, depth + 1)?]);
                text = after;
            } else {
                break;
            }
        }
        Ok(filled + text)
    }

    fn placeholder(&mut self, inside: &str, depth: usize) -> Result<String, String> {
        let parts = split_outside_braces(inside, ':');
        let name = self.expand(parts.map_or(inside, |(name, _)| name), depth)?;
        let is_redisson = self.dialect == Dialect::Redisson;
        // Redisson looks only outside its file, so `password: ${password}` is no cycle there.
        let found =
            self.stack.lookup(&name).filter(|found| !(is_redisson && std::ptr::eq(*found, self.entry)));
        match (found, parts, name.as_str()) {
            (Some(found), ..) => self.entry_text(found, depth),
            (None, _, "random.uuid" | "random.value") => Ok(format!("{:032x}", fastrand::u128(..))),
            (None, _, "random.int" | "random.long") => Ok(fastrand::i32(0..).to_string()),
            (None, Some((_, default)), _) => {
                self.expand(default.strip_prefix('-').filter(|_| is_redisson).unwrap_or(default), depth)
            }
            (None, None, _) if is_name(&name) => {
                Err(format!("{name} is not set, and ${{{name}}} has no default"))
            }
            (None, None, _) => Err("a placeholder has no value; write a literal ${ as \\${".into()),
        }
    }
}

fn split_outside_braces(text: &str, mark: char) -> Option<(&str, &str)> {
    let mut open = 0_usize;
    text.split_once(|c| {
        let is_mark = c == mark && open == 0;
        match c {
            '{' => open += 1,
            '}' => open = open.saturating_sub(1),
            _ => {}
        }
        is_mark
    })
}

fn is_name(text: &str) -> bool {
    (1..200).contains(&text.len()) && text.chars().all(|c| c.is_alphanumeric() || "._-[]".contains(c))
}

/// Without a dot, as in `@secret@`, it may as well be a password.
fn is_maven_placeholder(text: &str) -> bool {
    let name = text.strip_prefix('@').and_then(|rest| rest.strip_suffix('@'));
    name.is_some_and(|name| is_name(name) && (name.contains('.') || name.to_lowercase().contains("profile")))
}
