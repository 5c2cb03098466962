use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::sync::Arc;

use bytes::Bytes;

use super::Command;

/// A value that makes arguments of a command: one for text, bytes and numbers, one for each member of a
/// collection or tuple, two for each entry of a map, and none for `None` or `()`.
pub trait ToArgs {
    /// Appends the arguments.
    fn write_args(&self, command: &mut Command);
}

macro_rules! to_args {
    ($([$($generics:tt)*] $($type:ty),+: |$value:ident, $command:ident| $write:expr;)*) => {
        $(to_args!(@each [$($generics)*] |$value, $command| $write; $($type),+);)*
    };
    (@each $generics:tt |$value:ident, $command:ident| $write:expr; $($type:ty),+) => {
        $(to_args!(@one $generics |$value, $command| $write; $type);)+
    };
    (@one [$($generics:tt)*] |$value:ident, $command:ident| $write:expr; $type:ty) => {
        impl<$($generics)*> ToArgs for $type {
            #[inline]
            fn write_args(&self, $command: &mut Command) {
                let $value = self;
                $write
            }
        }
    };
}

// `u8` is left out so that a slice of them is one argument.
to_args! {
    [] str, String, Cow<'_, str>: |text, command| command.push(text.as_bytes());
    [] [u8], Vec<u8>, Bytes: |bytes, command| command.push(bytes);
    [const N: usize] [u8; N]: |bytes, command| command.push(bytes);
    [] i8, i16, i32, i64, i128, isize, u16, u32, u64, u128, usize:
        |number, command| command.push(itoa::Buffer::new().format(*number).as_bytes());
    [] f32, f64: |number, command| command.push(number.to_string().as_bytes());
    [] bool: |yes, command| command.push(if *yes { b"1" } else { b"0" });
    [] (): |_nothing, _command| ();
    [T: ToArgs + ?Sized] &T, Box<T>, Arc<T>: |value, command| (**value).write_args(command);
    [T: ToArgs] Option<T>, [T], Vec<T>, VecDeque<T>, BTreeSet<T>: |items, command| each(items, command);
    [T: ToArgs, S] HashSet<T, S>: |items, command| each(items, command);
    [K: ToArgs, V: ToArgs] BTreeMap<K, V>: |entries, command| each(entries, command);
    [K: ToArgs, V: ToArgs, S] HashMap<K, V, S>: |entries, command| each(entries, command);
    [T: ToArgs, const N: usize] [T; N]: |items, command| items[..].write_args(command);
    [A: ToArgs, B: ToArgs] (A, B): |pair, command| { pair.0.write_args(command); pair.1.write_args(command) };
    [A: ToArgs, B: ToArgs, C: ToArgs] (A, B, C): |row, command| (&row.0, (&row.1, &row.2)).write_args(command);
}

#[inline]
fn each(items: impl IntoIterator<Item: ToArgs>, command: &mut Command) {
    items.into_iter().for_each(|item| item.write_args(command));
}
