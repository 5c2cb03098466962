//! Java's `.properties` format, with Spring Boot's `#---` between documents.

use super::entry::{Budget, Document, Entry, Form};
use crate::Result;
use crate::config::{Origin, config_error};

const BLANKS: [char; 3] = [' ', '\t', '\x0c'];

pub(super) fn parse(text: &str, origin: &dyn Fn(usize) -> Origin, budget: &Budget) -> Result<Vec<Document>> {
    let text = text.replace("\r\n", "\n");
    let mut lines = (1..).zip(text.split(['\n', '\r'])).peekable();
    let (mut documents, mut document) = (Vec::new(), Vec::new());
    let mut previous = "";
    while let Some((number, line)) = lines.next() {
        let neighbours = [std::mem::replace(&mut previous, line), lines.peek().map_or("", |(_, next)| next)];
        if matches!(line.trim_end(), "#---" | "!---")
            && !document.is_empty()
            && !neighbours.iter().any(|other| other.starts_with(&line[..1]))
        {
            documents.push(std::mem::take(&mut document));
        }
        let mut part = line.trim_start_matches(BLANKS);
        if part.is_empty() || part.starts_with(['#', '!']) {
            continue;
        }
        let mut whole = String::new();
        while (part.len() - part.trim_end_matches('\\').len()) % 2 == 1 {
            whole.push_str(&part[..part.len() - 1]);
            part = lines.next().map_or("", |(_, next)| next.trim_start_matches(BLANKS));
        }
        whole.push_str(part);

        let (name, text) = split(&whole);
        budget
            .spend_on_entry(name, text)
            .map_err(|cause| config_error(format!("{}: {cause}", origin(number))))?;
        let (text, form) = match unescape(text) {
            Some(unescaped) if is_quoted(text.trim_end()) => (unescaped, Form::Quoted),
            // Boot reads these files as ISO-8859-1, so it sees other characters in UTF-8.
            Some(unescaped) => (unescaped, if text.is_ascii() { Form::Text } else { Form::Retyped }),
            None => {
                (String::new(), Form::Flawed("a \\u is not followed by four hex digits; write a \\ as \\\\"))
            }
        };
        document.push(Entry::new(unescape(name).unwrap_or_default(), text, form, origin(number)));
    }
    documents.push(document);
    Ok(documents)
}

fn is_quoted(text: &str) -> bool {
    text.len() > 1 && ['"', '\''].iter().any(|&quote| text.starts_with(quote) && text.ends_with(quote))
}

fn split(line: &str) -> (&str, &str) {
    let mut escaped = false;
    let end = line.find(|c| {
        let is_separator = !escaped && (c == '=' || c == ':' || BLANKS.contains(&c));
        escaped = !escaped && c == '\\';
        is_separator
    });
    let (name, rest) = line.split_at(end.unwrap_or(line.len()));
    let rest = rest.trim_start_matches(BLANKS);
    (name, rest.strip_prefix(['=', ':']).unwrap_or(rest).trim_start_matches(BLANKS))
}

fn unescape(text: &str) -> Option<String> {
    // Two escapes can make one character, so this works in UTF-16 as Java does.
    let mut units = Vec::new();
    let mut chars = text.chars();
    while let Some(c) = chars.next() {
        let c = match (c == '\\').then(|| chars.next()).flatten() {
            None => c,
            Some('t') => '\t',
            Some('n') => '\n',
            Some('r') => '\r',
            Some('f') => '\x0c',
            Some('u') => {
                units.push(
                    (0..4).try_fold(0, |unit, _| Some(unit << 4 | chars.next()?.to_digit(16)? as u16))?,
                );
                continue;
            }
            Some(other) => other,
        };
        units.extend_from_slice(c.encode_utf16(&mut [0; 2]));
    }
    Some(String::from_utf16_lossy(&units))
}
