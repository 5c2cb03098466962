//! Flattens YAML to dotted keys, keeping each scalar as it was written.

use std::collections::{HashMap, HashSet};
use std::fmt::Display;
use std::rc::Rc;

use granit_parser::{Event, Parser, ScalarStyle, ScanError, StrInput, Tag};

use super::entry::{Budget, Document, Entry, Form, is_false_space};
use crate::config::{Origin, config_error};
use crate::{Error, Result};

const MAX_DEPTH: usize = 100;

struct Node {
    line: usize,
    /// The levels below it, aliases included.
    height: usize,
    /// The Java class that its tag names.
    class: Option<String>,
    shape: Shape,
}

enum Shape {
    Scalar(String, Form),
    Sequence(Vec<Rc<Node>>),
    Mapping(Vec<Pair>),
}

#[derive(Clone)]
struct Pair {
    key: Rc<str>,
    line: usize,
    value: Rc<Node>,
}

struct Reader<'a> {
    text: &'a str,
    events: Parser<'a, StrInput<'a>>,
    anchors: HashMap<usize, Rc<Node>>,
    origin: &'a dyn Fn(usize) -> Origin,
    budget: &'a Budget,
}

pub(super) fn parse(text: &str, origin: &dyn Fn(usize) -> Origin, budget: &Budget) -> Result<Vec<Document>> {
    // A comment in another encoding can decode to characters that YAML forbids everywhere.
    let text = &text.replace(|c| matches!(c, '\u{7f}'..='\u{9f}' | '\u{fffe}' | '\u{ffff}'), "\u{fffd}");
    let mut reader =
        Reader { text, events: Parser::new_from_str(text), anchors: HashMap::new(), origin, budget };
    let mut documents = Vec::new();
    while let Some(root) = reader.node(0)? {
        let mut document = Vec::new();
        if let Shape::Mapping(_) = root.shape {
            reader.flatten("", root.line, &root, &mut document)?;
            documents.push(document);
        }
    }
    Ok(documents)
}

impl Reader<'_> {
    /// The next node, or `None` at the end of a collection or of the text.
    fn node(&mut self, depth: usize) -> Result<Option<Rc<Node>>> {
        let (line, anchor, tag, shape) = loop {
            let Some(event) = self.events.next() else { return Ok(None) };
            let (event, span) = event.map_err(|error| self.syntax_error(&error))?;
            let line = span.start.line();
            self.check_depth(depth, line)?;
            self.spend(0, line)?;
            match event {
                Event::SequenceEnd { .. } | Event::MappingEnd { .. } => return Ok(None),
                Event::Alias { anchor_id, .. } => {
                    let node = self.anchors.get(&anchor_id).cloned();
                    return node
                        .map(Some)
                        .ok_or_else(|| self.error(line, "an alias refers to what contains it"));
                }
                Event::Scalar { value, style, anchor_id, tag, .. } => {
                    let shape = scalar(value.into_owned(), style, anchor_id != 0, tag.as_deref());
                    break (line, anchor_id, tag, shape);
                }
                Event::SequenceStart { anchor_id, tag, .. } => {
                    let items = std::iter::from_fn(|| self.node(depth + 1).transpose());
                    break (line, anchor_id, tag, Shape::Sequence(items.collect::<Result<_>>()?));
                }
                Event::MappingStart { anchor_id, tag, .. } => {
                    break (line, anchor_id, tag, Shape::Mapping(self.pairs(depth + 1)?));
                }
                _ => {}
            }
        };
        let height = match &shape {
            Shape::Scalar(..) => None,
            Shape::Sequence(items) => items.iter().map(|item| item.height + 1).max(),
            Shape::Mapping(pairs) => pairs.iter().map(|pair| pair.value.height + 1).max(),
        };
        self.check_depth(height.unwrap_or(0), line)?;
        let class = tag.map(|tag| tag.suffix().to_owned()).filter(|class| class.contains('.'));
        let node = Rc::new(Node { line, height: height.unwrap_or(0), class, shape });
        if anchor != 0 {
            self.anchors.insert(anchor, node.clone());
        }
        Ok(Some(node))
    }

    /// A mapping's own pairs, then those that `<<` merges in and it does not have.
    fn pairs(&mut self, depth: usize) -> Result<Vec<Pair>> {
        let (mut pairs, mut merged, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
        while let Some(key) = self.node(depth)? {
            let (line, Some(value)) = (key.line, self.node(depth)?) else { break };
            // A template's `{{ name }}` reads as a mapping that has a mapping for a key.
            let key: Rc<str> = if let Shape::Scalar(key, _) = &key.shape { key.as_str() } else { "?" }.into();
            self.spend(key.len(), line)?;
            if &*key == "<<" {
                merged.push((line, value));
            } else if seen.insert(key.clone()) {
                pairs.push(Pair { key, line, value });
            } else {
                return Err(self.error(line, format!("the key {key:?} appears twice in one mapping")));
            }
        }
        for (line, value) in &merged {
            let nodes =
                if let Shape::Sequence(nodes) = &value.shape { nodes } else { std::slice::from_ref(value) };
            for node in nodes {
                let Shape::Mapping(others) = &node.shape else {
                    return Err(self.error(*line, "<< needs a mapping"));
                };
                self.spend(others.iter().map(|pair| size_of::<Pair>() + pair.key.len()).sum(), *line)?;
                pairs.extend(others.iter().filter(|pair| seen.insert(pair.key.clone())).cloned());
            }
        }
        Ok(pairs)
    }

    fn flatten(&self, name: &str, line: usize, node: &Node, document: &mut Document) -> Result<()> {
        let child = |key: &str| if name.is_empty() { key.to_owned() } else { format!("{name}.{key}") };
        let mut add = |name: String, text: &str, form| {
            self.budget.spend_on_entry(&name, text).map_err(|cause| self.error(line, cause))?;
            document.push(Entry::new(name, text.to_owned(), form, (self.origin)(line)));
            Ok(())
        };
        self.spend(name.len(), line)?;
        if let Some(class) = &node.class {
            add(child("class"), class, Form::Text)?;
        }
        match &node.shape {
            Shape::Scalar(text, form) => add(name.to_owned(), text, *form),
            Shape::Sequence(items) if items.is_empty() => add(name.to_owned(), "", Form::Text),
            Shape::Sequence(items) => (0..).zip(items).try_for_each(|(index, item)| {
                self.flatten(&format!("{name}[{index}]"), item.line, item, document)
            }),
            Shape::Mapping(pairs) => pairs
                .iter()
                .try_for_each(|pair| self.flatten(&child(&pair.key), pair.line, &pair.value, document)),
        }
    }

    fn check_depth(&self, depth: usize, line: usize) -> Result<()> {
        if depth > MAX_DEPTH {
            return Err(self.error(line, format!("the nesting is deeper than the limit of {MAX_DEPTH}")));
        }
        Ok(())
    }

    fn spend(&self, bytes: usize, line: usize) -> Result<()> {
        self.budget.spend(bytes).map_err(|cause| self.error(line, cause))
    }

    fn syntax_error(&self, error: &ScanError) -> Error {
        let line = error.marker().line();
        let is_lookalike = |c: &char| is_false_space(*c) || *c == '：';
        let lookalike =
            self.text.lines().nth(line.saturating_sub(1)).and_then(|text| text.chars().find(is_lookalike));
        if self.text.chars().nth(error.marker().index()) == Some('@') {
            let remedy =
                "if it is a Maven placeholder, use the file in target/classes; otherwise put it in quotes";
            return self.error(line, format!("not valid YAML: a value starts with @; {remedy}"));
        }
        let hint =
            lookalike.map(|c| format!("; the line has U+{:04X}, which is no plain space or colon", c as u32));
        self.error(line, format!("not valid YAML: {}{}", error.info(), hint.unwrap_or_default()))
    }

    fn error(&self, line: usize, cause: impl Display) -> Error {
        config_error(format!("{}: {cause}", (self.origin)(line)))
    }
}

fn scalar(text: String, style: ScalarStyle, has_anchor: bool, tag: Option<&Tag>) -> Shape {
    let is_plain = matches!(style, ScalarStyle::Plain { .. }) && tag.is_none();
    let is_absent = matches!(style, ScalarStyle::Plain { implicit: true, .. });
    // Such a password would otherwise vanish.
    if tag.is_some_and(|tag| !tag.is_yaml_core_schema()) || (has_anchor && is_absent) {
        return Shape::Scalar(
            text,
            Form::Flawed("to YAML a leading ! or & is a mark; put the value in quotes"),
        );
    }
    match style {
        _ if is_plain && matches!(text.as_str(), "~" | "null" | "Null" | "NULL") => {
            Shape::Scalar(String::new(), Form::Text)
        }
        _ if is_plain && is_retyped(&text) => Shape::Scalar(text, Form::Retyped),
        ScalarStyle::Literal { .. } => Shape::Scalar(text, Form::Block),
        _ => Shape::Scalar(text, Form::Text),
    }
}

/// Whether YAML 1.1 makes this a number or flag that Java prints differently.
fn is_retyped(text: &str) -> bool {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text).replace('_', "");
    let is_in = |digits: &str, radix| !digits.is_empty() && digits.chars().all(|c| c.is_digit(radix));
    if !text.trim_start_matches(['+', '-', '.']).starts_with(|c: char| c.is_ascii_digit()) {
        return "yes Yes YES no No NO on On ON off Off OFF True TRUE False FALSE"
            .split(' ')
            .any(|flag| flag == text);
    }
    if let Some(digits) = unsigned.strip_prefix("0x") {
        is_in(digits, 16)
    } else if let Some(digits) = unsigned.strip_prefix("0b") {
        is_in(digits, 2)
    } else if is_in(&unsigned, 10) {
        let is_octal = unsigned.len() > 1 && unsigned.starts_with('0') && is_in(&unsigned, 8);
        is_octal || text.starts_with('+') || text.contains('_')
    } else if let Some((first, sixtieths)) = unsigned.split_once(':') {
        let is_sixtieth = |part: &str| part.len() <= 2 && part.parse::<u8>().is_ok_and(|part| part < 60);
        is_in(first, 10) && !first.starts_with('0') && sixtieths.split(':').all(is_sixtieth)
    } else {
        // Java writes a double with an exponent outside this range.
        let prints_alike = |number: f64| (1e-3..1e7).contains(&number.abs()) && format!("{number:?}") == text;
        text.replace('_', "").parse().is_ok_and(|number| !prints_alike(number))
    }
}
