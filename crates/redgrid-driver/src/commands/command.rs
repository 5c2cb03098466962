use std::fmt;
use std::time::Duration;

use smallvec::SmallVec;

use super::{Access, Script, Spec, ToArgs, Version, spares, table};
use crate::settings::{Address, Mapper, ReadFrom, check_duration};
use crate::{Error, Reader};

/// Starts a command by its name, in any case. Each further word is an argument of its own.
pub fn cmd(name: impl AsRef<[u8]>) -> Command {
    let name = name.as_ref();
    table::find(name).map_or_else(|| Command::named(&table::UNKNOWN, name), Command::new)
}

/// A command, encoded as it is built.
#[derive(Clone)]
#[must_use = "a command does nothing until it is sent"]
pub struct Command {
    spec: &'static Spec,
    /// Always whole frames. A small command stays inline, so sending it takes one allocation in all.
    bytes: SmallVec<[u8; 128]>,
    arguments: u32,
    frames: u32,
    flags: u8,
    read_from: ReadFrom,
    rare: Option<Box<Rare>>,
}

/// What few commands have.
#[derive(Clone, Default)]
struct Rare {
    fault: Option<Error>,
    timeout: Option<Duration>,
    node: Option<Address>,
    slot: Option<u16>,
    script: Option<Script>,
    since: Option<Version>,
}

#[derive(Clone, Copy)]
pub(crate) enum Flag {
    Repeatable = 1,
    Confirmed = 2,
    Impatient = 4,
    Splittable = 8,
    ReadOnly = 16,
    /// Sent by a connection for itself, with no caller waiting.
    Internal = 32,
    /// Fails as soon as a connection attempt does.
    Probe = 64,
    Transaction = 128,
}

impl Command {
    /// Appends an argument, or one for each member of a collection.
    #[inline]
    pub fn arg(mut self, value: impl ToArgs) -> Self {
        value.write_args(&mut self);
        self
    }

    /// Appends these bytes as one argument.
    #[inline]
    pub fn push(&mut self, bytes: &[u8]) {
        self.push_joined(&[bytes]);
    }

    /// Gives this command its own deadline. A blocking command gets its wait on top.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        match check_duration("a timeout", timeout) {
            Ok(timeout) => self.rare().timeout = Some(timeout),
            Err(error) => self.fail(error),
        }
        self
    }

    /// Promises that running it twice gives the same state and reply, so it is sent again after a lost reply.
    pub fn repeatable(self) -> Self {
        self.with(Flag::Repeatable)
    }

    /// Sends it to this node, whatever its keys.
    pub fn on_node(mut self, node: Address) -> Self {
        self.rare().node = Some(node);
        self
    }
}

/// For the layers above the driver.
#[doc(hidden)]
impl Command {
    #[inline]
    pub fn new(spec: &'static Spec) -> Self {
        Self::named(spec, spec.name.as_bytes())
    }

    /// Appends one argument made of these parts.
    #[inline]
    pub fn push_joined(&mut self, parts: &[&[u8]]) {
        debug_assert_eq!(self.frames, 1, "a chain takes no more arguments");
        let length: usize = parts.iter().map(|part| part.len()).sum();
        // The longest head and the line end; reserving once spares a large value a second copy.
        if length > 64 {
            self.reserve(length + 16);
        }
        match length {
            0..10 => self.append(&[b'$', b'0' + length as u8, b'\r', b'\n']),
            10..100 => self.append(&[b'$', b'0' + length as u8 / 10, b'0' + length as u8 % 10, b'\r', b'\n']),
            _ => [b"$", itoa::Buffer::new().format(length).as_bytes(), b"\r\n"]
                .iter()
                .for_each(|part| self.append(part)),
        }
        parts.iter().for_each(|part| self.append(part));
        self.append(b"\r\n");
        self.count_argument();
    }

    /// Makes sending fail with this error, so that building a command never has to.
    pub fn fail(&mut self, error: Error) {
        self.rare().fault.get_or_insert(error);
    }

    /// Counts it as done only once the replicas have it.
    pub fn confirmed(self) -> Self {
        self.with(Flag::Confirmed)
    }

    /// Replaces its connection as soon as it times out there.
    pub fn impatient(self) -> Self {
        self.with(Flag::Impatient)
    }

    /// Lets a cluster split it by slot although it is then not atomic.
    pub fn splittable(self) -> Self {
        self.with(Flag::Splittable)
    }

    /// Promises that it only reads, as a script may.
    pub fn read_only(self) -> Self {
        self.with(Flag::ReadOnly)
    }

    /// Says that its options need a newer server than its name does.
    pub fn since(mut self, version: Version) -> Self {
        self.require(version);
        self
    }

    /// As [`since`](Self::since), in place. The newest version that is asked for counts.
    pub fn require(&mut self, version: Version) {
        self.rare().since = Some(version.max(self.needs_version()));
    }

    /// How many arguments it has, its name among them.
    #[inline]
    pub fn argument_count(&self) -> usize {
        self.arguments as usize
    }

    /// Appends all of another command's arguments but its name, and takes over its fault.
    pub fn with_arguments_of(mut self, other: &Self) -> Self {
        other.arguments().skip(1).for_each(|argument| self.push(argument));
        other.fault().into_iter().for_each(|fault| self.fail(fault.clone()));
        self
    }

    /// Moves the arguments in `moved` forward, so that they start at position `to`.
    pub fn move_arguments(&mut self, moved: std::ops::Range<usize>, to: usize) {
        if moved.end > self.argument_count() {
            // An argument was refused, so it is never sent.
            return;
        }
        let mut reader = Reader::new(&self.bytes);
        let _ = reader.array();
        let [to, start, end] = [to, moved.start - to, moved.len()].map(|count| {
            (0..count).for_each(|_| drop(reader.bytes()));
            self.bytes.len() - reader.rest().len()
        });
        self.bytes[to..end].rotate_right(end - start);
    }

    #[inline]
    pub fn set_read_from(&mut self, policy: ReadFrom) {
        self.read_from = policy;
    }

    /// Sends `next` right behind it, to the same node. The reply holds both replies; only the first can fail it.
    pub fn followed_by(mut self, next: &Self) -> Self {
        self.bytes.extend_from_slice(&next.bytes);
        self.frames += next.frames;
        if let Some(fault) = next.fault() {
            self.fail(fault.clone());
        }
        self
    }

    /// The same command under `spec`'s name, with `words` in place of the arguments at `range`.
    /// The name is argument 0.
    pub fn spliced(&self, spec: &'static Spec, range: std::ops::Range<usize>, words: impl ToArgs) -> Self {
        let mut command = self.rebuilt(spec, self.arguments().take(range.start).skip(1)).arg(words);
        self.arguments().skip(range.end).for_each(|argument| command.push(argument));
        command
    }

    /// The script that it calls by its hash.
    pub fn script(&self) -> Option<&Script> {
        self.rare.as_ref()?.script.as_ref()
    }

    pub fn spec(&self) -> &'static Spec {
        self.spec
    }

    /// The name and the arguments.
    pub fn arguments(&self) -> impl ExactSizeIterator<Item = &[u8]> + Clone {
        let mut reader = Reader::new(&self.bytes);
        let count = reader.array().unwrap_or_default();
        (0..count).map(move |_| reader.bytes().unwrap_or_default())
    }
}

impl Command {
    #[inline]
    fn named(spec: &'static Spec, name: &[u8]) -> Self {
        let (bytes, read_from) = (SmallVec::new(), ReadFrom::Master);
        let mut command = Self { spec, bytes, arguments: 0, frames: 1, flags: 0, read_from, rare: None };
        command.append(b"*0\r\n");
        command.push(name);
        command
    }

    #[inline]
    fn append(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    fn reserve(&mut self, room: usize) {
        if room < spares::MIN_SIZE || self.bytes.len() >= spares::MIN_SIZE {
            return self.bytes.reserve(room);
        }
        // Options may follow the value.
        let mut buffer = spares::take(self.bytes.len() + room + 256);
        buffer.extend_from_slice(&self.bytes);
        self.bytes = SmallVec::from_vec(buffer);
    }

    /// Leaves a large buffer for the next command, once this one is done with.
    #[inline]
    pub(crate) fn recycle(&mut self) {
        if self.bytes.len() >= spares::MIN_SIZE {
            spares::keep(std::mem::take(&mut self.bytes).into_vec());
        }
    }

    #[inline]
    fn count_argument(&mut self) {
        self.arguments += 1;
        for digit in self.bytes[1..=(self.arguments - 1).max(1).ilog10() as usize + 1].iter_mut().rev() {
            if *digit < b'9' {
                *digit += 1;
                return;
            }
            *digit = b'0';
        }
        self.bytes.insert(1, b'1');
    }

    fn rare(&mut self) -> &mut Rare {
        self.rare.get_or_insert_default()
    }

    pub(crate) fn with(mut self, flag: Flag) -> Self {
        self.flags |= flag as u8;
        self
    }

    pub(crate) fn with_script(mut self, script: Script) -> Self {
        self.rare().script = Some(script);
        self
    }

    pub(crate) fn with_slot(mut self, slot: Option<u16>) -> Self {
        self.rare().slot = slot;
        self
    }

    /// The same options on a command with another name and arguments.
    pub(crate) fn rebuilt<A: AsRef<[u8]>>(
        &self,
        spec: &'static Spec,
        arguments: impl IntoIterator<Item = A>,
    ) -> Self {
        let mut command =
            Self { flags: self.flags, read_from: self.read_from, rare: self.rare.clone(), ..Self::new(spec) };
        arguments.into_iter().for_each(|argument| command.push(argument.as_ref()));
        command
    }

    pub(crate) fn has_source(&self) -> bool {
        self.script().is_some()
    }

    /// A script's call with its source in place of its hash.
    pub(crate) fn with_source(&self) -> Option<Self> {
        let source = self.script()?.text().as_bytes();
        let mut command = self.rebuilt(&table::EVAL, [source].into_iter().chain(self.arguments().skip(2)));
        command.rare().script = None;
        Some(command)
    }

    /// The same command behind `ASKING`.
    pub(crate) fn asking(&self) -> Self {
        let mut command = self.clone();
        command.bytes.insert_from_slice(0, &Self::new(&table::ASKING).bytes);
        command.frames += 1;
        command
    }

    /// The encoded frames under the names that the server knows.
    pub(crate) fn renamed(&self, mapper: &Mapper<str>) -> Vec<u8> {
        let (mut frames, mut bytes) = (Reader::new(&self.bytes), Vec::with_capacity(self.bytes.len()));
        while let Ok(mut frame) = frames.skip().map(Reader::new) {
            let (count, name) = (frame.array().unwrap_or_default(), frame.bytes().unwrap_or_default());
            let name = mapper.apply(&String::from_utf8_lossy(name).to_uppercase());
            bytes.extend_from_slice(format!("*{count}\r\n${}\r\n{name}\r\n", name.len()).as_bytes());
            bytes.extend_from_slice(frame.rest());
        }
        bytes
    }

    #[inline]
    pub(crate) fn has(&self, flag: Flag) -> bool {
        self.flags & flag as u8 != 0
    }

    #[inline]
    pub(crate) fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// How many replies it gets.
    #[inline]
    pub(crate) fn frames(&self) -> usize {
        self.frames as usize
    }

    #[inline]
    pub(crate) fn is_read(&self) -> bool {
        self.spec.access == Access::Read || self.has(Flag::ReadOnly)
    }

    pub(crate) fn may_run_twice(&self) -> bool {
        self.is_read() || self.spec.access == Access::Inspect || self.has(Flag::Repeatable)
    }

    /// Where it may run: the read policy if it is a read, else the master.
    #[inline]
    pub(crate) fn read_from(&self) -> ReadFrom {
        if self.is_read() { self.read_from } else { ReadFrom::Master }
    }

    #[inline]
    #[doc(hidden)]
    pub fn fault(&self) -> Option<&Error> {
        self.rare.as_ref()?.fault.as_ref()
    }

    #[doc(hidden)]
    #[inline]
    pub fn own_timeout(&self) -> Option<Duration> {
        self.rare.as_ref()?.timeout
    }

    #[inline]
    pub(crate) fn node(&self) -> Option<&Address> {
        self.rare.as_ref()?.node.as_ref()
    }

    pub(crate) fn fixed_slot(&self) -> Option<u16> {
        self.rare.as_ref()?.slot
    }

    pub(crate) fn needs_version(&self) -> Version {
        self.rare.as_ref().and_then(|rare| rare.since).unwrap_or(self.spec.since)
    }
}

/// The name and the first key. Other arguments may be secret.
impl fmt::Display for Command {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shortened = |bytes: &[u8]| match bytes.get(..80) {
            Some(start) if bytes.len() > 80 => format!("{}...", String::from_utf8_lossy(start)),
            _ => String::from_utf8_lossy(bytes).into_owned(),
        };
        if self.has(Flag::Transaction) {
            return f.write_str("a transaction");
        }
        if self.spec.name.is_empty() {
            // A whole command line given as the name must not show its arguments either.
            let name = self.arguments().next().unwrap_or_default().split(|&byte| byte == b' ').next();
            return f.write_str(&shortened(name.unwrap_or_default()));
        }
        f.write_str(self.spec.name)?;
        self.keys().next().map_or(Ok(()), |key| write!(f, " {}", shortened(key)))
    }
}

impl fmt::Debug for Command {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Command").field(&self.to_string()).finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_head_counts_any_number_of_arguments() {
        let mut command = cmd("del");
        for count in 2..=1001 {
            command.push(&vec![b'k'; count % 150]);
            assert!(command.bytes().starts_with(format!("*{count}\r\n$3\r\nDEL\r\n").as_bytes()));
        }
        assert!(command.arguments().skip(1).zip(2..).all(|(key, count)| key.len() == count % 150));
    }

    #[test]
    fn only_the_name_and_key_print() {
        assert_eq!(format!("{:?}", cmd("set").arg("k").arg("hunter2")), r#"Command("SET k")"#);
        assert_eq!(cmd("auth").arg("hunter2").to_string(), "AUTH");
        assert_eq!(cmd("AUTH hunter2").arg("hunter2").to_string(), "AUTH");
    }
}
