//! Which profiles are active, and which documents they select.

use std::collections::BTreeSet;

use super::entry::Entry;
use super::section::Section;
use super::stack::Stack;
use crate::Result;
use crate::config::address::list_items;
use crate::config::config_error;

const MAX_PROFILES: usize = 100;
const MAX_EXPRESSION_BYTES: usize = 500;

/// The profiles that `stack` includes, then the active or default ones, each followed by its group.
pub(super) fn active(stack: &Stack, chosen: &[String]) -> Result<Vec<String>> {
    let profiles = stack.section("spring.profiles");
    let mut named = included(stack)?;
    named.extend(if chosen.is_empty() { profiles.list("active")? } else { chosen.to_vec() });
    if named.is_empty() {
        named = profiles.list("default")?;
    }
    if named.is_empty() {
        named.push("default".into());
    }
    let mut all = Vec::new();
    extend(&mut all, named, stack)?;
    Ok(all)
}

/// Unlike other lists, those of `spring.profiles.include` add up.
pub(super) fn included(stack: &Stack) -> Result<Vec<String>> {
    let all = stack.section("spring.profiles.include");
    let mut names = Vec::new();
    for document in all.found.chunk_by(|one, other| one.entry.rank == other.entry.rank) {
        names.extend(Section { found: document.to_vec(), ..all }.list("")?);
    }
    Ok(names)
}

/// Adds those of `names` that are new, each followed by its group.
pub(super) fn extend(profiles: &mut Vec<String>, mut names: Vec<String>, stack: &Stack) -> Result<()> {
    let groups = stack.section("spring.profiles.group");
    names.reverse();
    while let Some(name) = names.pop() {
        if profiles.len() == MAX_PROFILES {
            return Err(config_error(format!("more than the limit of {MAX_PROFILES} profiles are active")));
        } else if !profiles.contains(&name) {
            names.extend(groups.list(&name)?.into_iter().rev());
            profiles.push(name);
        }
    }
    Ok(())
}

/// Whether `document` applies. With `profiles` not yet known, one that asks for any does not.
/// The profiles that it asks about are added to `mentioned`.
pub(super) fn selects(
    document: &[Entry],
    profiles: Option<&[String]>,
    stack: &Stack,
    mentioned: &mut BTreeSet<String>,
) -> Result<bool> {
    let spring = Section::of(stack, document, ["spring"]);
    if let Some(platform) = spring.other("config.activate.on-cloud-platform")
        && !platform.text()?.trim().eq_ignore_ascii_case(&cloud_platform(stack))
    {
        return Ok(false);
    }
    let Some(guard) = spring.other("config.activate.on-profile").or_else(|| spring.other("profiles")) else {
        return Ok(true);
    };
    let Some(profiles) = profiles else { return Ok(false) };
    let mut is_active = |name: &str| {
        mentioned.insert(name.to_owned());
        profiles.iter().any(|profile| profile == name)
    };
    list_items(guard.items()?).try_fold(false, |any, text| {
        let mut rest = text;
        let holds =
            (text.len() <= MAX_EXPRESSION_BYTES).then(|| expression(&mut rest, &mut is_active)).flatten();
        let problem = "is not a profile expression such as `prod`, `!dev` or `eu & (prod | staging)`";
        Ok(any | holds.filter(|_| rest.is_empty()).ok_or_else(|| guard.refuse(text, problem))?)
    })
}

/// Terms joined by `&` or by `|`; mixing them takes parentheses.
fn expression(rest: &mut &str, is_active: &mut dyn FnMut(&str) -> bool) -> Option<bool> {
    let mut holds = term(rest, is_active)?;
    let operator = if rest.starts_with('&') { '&' } else { '|' };
    while eat(rest, operator) {
        let next = term(rest, is_active)?;
        holds = if operator == '&' { holds && next } else { holds || next };
    }
    Some(holds)
}

fn term(rest: &mut &str, is_active: &mut dyn FnMut(&str) -> bool) -> Option<bool> {
    if eat(rest, '!') {
        term(rest, is_active).map(|holds| !holds)
    } else if eat(rest, '(') {
        expression(rest, is_active).filter(|_| eat(rest, ')'))
    } else {
        let name;
        (name, *rest) = rest.split_at(rest.find(['&', '|', '(', ')', '!']).unwrap_or(rest.len()));
        (!name.is_empty()).then(|| is_active(name.trim()))
    }
}

fn eat(rest: &mut &str, mark: char) -> bool {
    rest.strip_prefix(mark).map(|after| *rest = after.trim_start()).is_some()
}

fn cloud_platform(stack: &Stack) -> String {
    let signs = [
        ("VCAP_APPLICATION", "cloud-foundry"),
        ("DYNO", "heroku"),
        ("NOMAD_ALLOC_ID", "nomad"),
        ("KUBERNETES_SERVICE_HOST", "kubernetes"),
    ];
    let detected = signs.iter().find(|(variable, _)| stack.lookup(variable).is_some());
    let forced = stack.lookup("spring.main.cloud-platform").map(|entry| entry.text.trim());
    forced.or(detected.map(|(_, platform)| *platform)).unwrap_or("none").to_owned()
}
