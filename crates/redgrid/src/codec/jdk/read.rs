//! The grammar of a stream.

use std::borrow::Cow;
use std::rc::Rc;

use super::classes::Object;
use super::*;
use crate::codec::Fault;
use crate::codec::java::input::Input;
use crate::codec::java::{Java, MAX_NESTING, too_nested, utf};

/// Rust values share nothing, so a reference counts as a copy of what it points to. A few hundred bytes of
/// nested references could otherwise stand for terabytes.
const FREE_COPIES: usize = 4 << 20;
const COPIES_PER_BYTE: usize = 64;

pub fn parse(bytes: &[u8]) -> Result<Java<'_>, Fault> {
    if bytes.is_empty() {
        return Ok(Java::Null);
    }
    let input = Input(bytes.strip_prefix(MAGIC).ok_or_else(Fault::damaged)?);
    let allowance = bytes.len().saturating_mul(COPIES_PER_BYTE).saturating_add(FREE_COPIES);
    let mut reader = Reader { input, handles: Vec::new(), depth: 0, deepest: 0, allowance };
    let value = reader.value()?;
    reader.input.finish()?;
    Ok(value)
}

struct Class<'a> {
    name: Cow<'a, str>,
    flags: u8,
    /// Each field's type letter and name.
    fields: Vec<(u8, Cow<'a, str>)>,
    /// From the topmost down.
    ancestors: Vec<Rc<Class<'a>>>,
}

enum Handle<'a> {
    /// Still being read: a reference to it closes a circle.
    Open,
    Class(Rc<Class<'a>>),
    Value {
        value: Rc<Java<'a>>,
        size: usize,
        height: usize,
    },
}

struct Reader<'a> {
    input: Input<'a>,
    handles: Vec<Handle<'a>>,
    depth: usize,
    /// The greatest depth within the object being read, with references followed.
    deepest: usize,
    /// The bytes of copies that are still allowed.
    allowance: usize,
}

impl<'a> Reader<'a> {
    fn value(&mut self) -> Result<Java<'a>, Fault> {
        self.descend(|reader| match reader.input.byte()? {
            NULL => Ok(Java::Null),
            REFERENCE => reader.reference(),
            STRING => reader.string::<2>(),
            LONG_STRING => reader.string::<8>(),
            tag @ (OBJECT | ARRAY | ENUM | CLASS) => {
                let class = reader.class()?.ok_or_else(Fault::damaged)?;
                reader.remember(|reader| match tag {
                    OBJECT => reader.object(&class),
                    ARRAY => reader.array(&class),
                    ENUM => reader.value(),
                    _ => reader.copy(&class.name).map(Java::Text),
                })
            }
            _ => Err(Fault::damaged()),
        })
    }

    fn descend<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T, Fault>) -> Result<T, Fault> {
        self.depth += 1;
        self.reach(self.depth)?;
        let value = read(self);
        self.depth -= 1;
        value
    }

    fn reach(&mut self, depth: usize) -> Result<(), Fault> {
        self.deepest = self.deepest.max(depth);
        if depth > MAX_NESTING { Err(too_nested()) } else { Ok(()) }
    }

    fn spend(&mut self, size: usize) -> Result<(), Fault> {
        let too_much =
            || Fault::new("its shared objects, once copied, are too large for a value of its size");
        self.allowance = self.allowance.checked_sub(size).ok_or_else(too_much)?;
        Ok(())
    }

    fn copy(&mut self, name: &Cow<'a, str>) -> Result<Cow<'a, str>, Fault> {
        self.spend(name.len()).map(|()| name.clone())
    }

    /// Reads something that takes a handle, and notes what a reference to it will cost.
    fn remember(
        &mut self,
        read: impl FnOnce(&mut Self) -> Result<Java<'a>, Fault>,
    ) -> Result<Java<'a>, Fault> {
        let (slot, unread, allowance) = (self.handles.len(), self.input.0.len(), self.allowance);
        self.handles.push(Handle::Open);
        let deepest_outside = std::mem::replace(&mut self.deepest, self.depth);
        let value = Rc::new(read(self)?);
        let size = 1 + (unread - self.input.0.len()) + (allowance - self.allowance);
        self.handles[slot] = Handle::Value { value: value.clone(), size, height: self.deepest - self.depth };
        self.deepest = self.deepest.max(deepest_outside);
        Ok(Java::Shared(value))
    }

    fn handle(&mut self) -> Result<&Handle<'a>, Fault> {
        let index = u32::from_be_bytes(self.input.array()?).wrapping_sub(FIRST_HANDLE);
        self.handles.get(index as usize).ok_or_else(Fault::damaged)
    }

    fn reference(&mut self) -> Result<Java<'a>, Fault> {
        match *self.handle()? {
            Handle::Value { ref value, size, height } => {
                let value = value.clone();
                self.spend(size)?;
                self.reach(self.depth + height)?;
                Ok(Java::Shared(value))
            }
            Handle::Open => Ok(Java::Unreadable(Fault::new(
                "a field refers back to an object that holds it; leave that field out of the struct",
            ))),
            Handle::Class(_) => Err(Fault::damaged()),
        }
    }

    /// A big-endian length of `N` bytes.
    fn length<const N: usize>(&mut self) -> Result<usize, Fault> {
        let length = self.input.array::<N>()?.into_iter().fold(0, |all, byte| all << 8 | u64::from(byte));
        length.try_into().map_err(|_| Fault::damaged())
    }

    fn counted<const N: usize>(&mut self) -> Result<&'a [u8], Fault> {
        let length = self.length::<N>()?;
        self.input.take(length)
    }

    fn name(&mut self) -> Result<Cow<'a, str>, Fault> {
        utf::decode(self.counted::<2>()?)
    }

    fn string<const N: usize>(&mut self) -> Result<Java<'a>, Fault> {
        self.remember(|reader| {
            Ok(utf::decode(reader.counted::<N>()?).map_or_else(Java::Unreadable, Java::Text))
        })
    }

    fn class(&mut self) -> Result<Option<Rc<Class<'a>>>, Fault> {
        match self.input.byte()? {
            NULL => Ok(None),
            REFERENCE => match self.handle()? {
                Handle::Class(class) => Ok(Some(class.clone())),
                _ => Err(Fault::damaged()),
            },
            CLASS_DESCRIPTION => self.descend(|reader| reader.new_class(Self::description)).map(Some),
            PROXY_DESCRIPTION => self.descend(|reader| reader.new_class(Self::proxy_description)).map(Some),
            _ => Err(Fault::damaged()),
        }
    }

    fn new_class(&mut self, read: fn(&mut Self) -> Result<Class<'a>, Fault>) -> Result<Rc<Class<'a>>, Fault> {
        let slot = self.handles.len();
        self.handles.push(Handle::Open);
        let mut class = read(self)?;
        self.more(&mut Vec::new(), &mut Vec::new())?;
        if let Some(parent) = self.class()? {
            self.reach(parent.ancestors.len())?;
            self.spend(parent.ancestors.len())?;
            class.ancestors = parent.ancestors.iter().cloned().chain([parent.clone()]).collect();
        }
        let class = Rc::new(class);
        self.handles[slot] = Handle::Class(class.clone());
        Ok(class)
    }

    fn description(&mut self) -> Result<Class<'a>, Fault> {
        let name = self.name()?;
        let [_uid @ .., flags] = self.input.array::<9>()?;
        let mut fields = Vec::new();
        for _ in 0..self.length::<2>()? {
            let letter = self.input.byte()?;
            fields.push((letter, self.name()?));
            if matches!(letter, b'L' | b'[') {
                self.value()?;
            }
        }
        Ok(Class { name, flags, fields, ancestors: Vec::new() })
    }

    fn proxy_description(&mut self) -> Result<Class<'a>, Fault> {
        for _interface in 0..self.length::<4>()? {
            self.name()?;
        }
        Ok(Class { name: "".into(), flags: SERIALIZABLE, fields: Vec::new(), ancestors: Vec::new() })
    }

    fn object(&mut self, class: &Rc<Class<'a>>) -> Result<Java<'a>, Fault> {
        let mut object = Object::default();
        self.spend(class.ancestors.len())?;
        if class.flags & EXTERNALIZABLE != 0 {
            self.more(&mut object.block, &mut object.items)?;
            return Ok(object.read_external(&class.name));
        }
        for level in class.ancestors.iter().chain([class]) {
            for (letter, name) in &level.fields {
                object.fields.push((self.copy(name)?, self.typed(*letter)?));
            }
            if level.flags & WRITES_MORE != 0 {
                // What a subclass adds to a collection's own data is not part of the collection.
                let (block, items) = match level.name.starts_with("java.") {
                    true => (&mut object.block, &mut object.items),
                    false => (&mut Vec::new(), &mut Vec::new()),
                };
                self.more(block, items)?;
            }
        }
        Ok(object.read_as(&class.name, class.ancestors.iter().rev().map(|parent| &*parent.name)))
    }

    /// What a class wrote by its own code, up to the end mark.
    fn more(&mut self, block: &mut Vec<u8>, items: &mut Vec<Java<'a>>) -> Result<(), Fault> {
        while !self.input.skip(END) {
            if self.input.skip(BLOCK) {
                block.extend(self.counted::<1>()?);
            } else if self.input.skip(LONG_BLOCK) {
                block.extend(self.counted::<4>()?);
            } else {
                items.push(self.value()?);
            }
        }
        Ok(())
    }

    fn array(&mut self, class: &Class<'a>) -> Result<Java<'a>, Fault> {
        match *class.name.as_bytes() {
            [b'[', b'B'] => Ok(Java::Bytes(self.counted::<4>()?.into())),
            [b'[', letter, ..] => {
                let mut items = Vec::new();
                for _ in 0..self.length::<4>()? {
                    items.push(self.typed(letter)?);
                }
                Ok(Java::List(items))
            }
            _ => Err(Fault::damaged()),
        }
    }

    /// A field or an array's item, by its type letter.
    fn typed(&mut self, letter: u8) -> Result<Java<'a>, Fault> {
        if matches!(letter, b'L' | b'[') { self.value() } else { primitive(&mut self.input, letter) }
    }
}

fn primitive<'a>(input: &mut Input<'_>, letter: u8) -> Result<Java<'a>, Fault> {
    Ok(match letter {
        b'Z' => Java::Boolean(input.byte()? != 0),
        b'B' => Java::Byte(input.signed_byte()?),
        b'S' => Java::Short(i16::from_be_bytes(input.array()?)),
        b'I' => Java::Integer(i32::from_be_bytes(input.array()?)),
        b'J' => Java::Long(i64::from_be_bytes(input.array()?)),
        b'F' => Java::Float(f32::from_be_bytes(input.array()?)),
        b'D' => Java::Double(f64::from_be_bytes(input.array()?)),
        b'C' => Java::from_code_unit(u16::from_be_bytes(input.array()?)),
        _ => return Err(Fault::damaged()),
    })
}
