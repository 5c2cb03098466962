use redgrid_driver::{Command, Reader, Reply, Token};

use super::Decoder;
use crate::{Error, ErrorKind, Grid, Operation, Result};

/// Operations that are sent together: one operation, a tuple of up to twelve batches, a `Vec` of them, an `Option`
/// of one, or a [`Carry`].
pub trait Batch {
    /// The replies, in the batch's own shape.
    type Replies;
    /// The same shape with a `Result` for each operation.
    type Results;
    #[doc(hidden)]
    type Decoders: Send + 'static;

    #[doc(hidden)]
    fn take_apart(self, grid: &Grid, commands: &mut Vec<Command>) -> Self::Decoders;
    #[doc(hidden)]
    fn decode(decoders: Self::Decoders, replies: &mut Replies<'_>) -> Self::Results;
    #[doc(hidden)]
    fn first_error(results: Self::Results) -> Result<Self::Replies>;
}

/// Where a batch's replies come from, in order.
#[derive(Debug)]
pub enum Replies<'a> {
    Pipeline(std::vec::IntoIter<Result<Reply>>),
    Transaction { reply: &'a Reply, members: Reader<'a>, commands: std::slice::Iter<'a, Command> },
}

impl Replies<'_> {
    fn next<T>(&mut self, decode: impl FnOnce(&mut Reader<'_>) -> Result<T>) -> Result<T> {
        match self {
            Self::Pipeline(replies) => {
                replies.next().expect("there is a result for each command")?.decode(decode)
            }
            Self::Transaction { reply, members, commands } => {
                let command = commands.next().expect("there is a command for each operation");
                let decoded = members.skip().map(Reader::new).and_then(|mut member| match member.peek()? {
                    error @ Token::Error(_) => Err(error.unexpected("a reply")),
                    _ => decode(&mut member),
                });
                decoded.map_err(|error| {
                    error.during(format_args!("{command} in a transaction")).at(reply.server())
                })
            }
        }
    }
}

impl<O: Operation<Reply: 'static>> Batch for O {
    type Replies = O::Reply;
    type Results = Result<O::Reply>;
    type Decoders = (Grid, Decoder<O::Reply>);

    fn take_apart(self, grid: &Grid, commands: &mut Vec<Command>) -> Self::Decoders {
        let mut call = self.into_call();
        if !call.grid.is_same_client(grid) {
            call.command
                .fail(Error::new(ErrorKind::InvalidInput, "it belongs to another Grid than its batch"));
        }
        commands.push(call.command);
        (call.grid, call.decode)
    }

    fn decode((grid, decode): Self::Decoders, replies: &mut Replies<'_>) -> Self::Results {
        replies.next(|reply| decode(reply, grid.codecs()))
    }

    fn first_error(result: Self::Results) -> Result<O::Reply> {
        result
    }
}

impl<B: Batch> Batch for Vec<B> {
    type Replies = Vec<B::Replies>;
    type Results = Vec<B::Results>;
    type Decoders = Vec<B::Decoders>;

    fn take_apart(self, grid: &Grid, commands: &mut Vec<Command>) -> Self::Decoders {
        commands.reserve(self.len());
        self.into_iter().map(|batch| batch.take_apart(grid, commands)).collect()
    }

    fn decode(decoders: Self::Decoders, replies: &mut Replies<'_>) -> Self::Results {
        decoders.into_iter().map(|decoders| B::decode(decoders, replies)).collect()
    }

    fn first_error(results: Self::Results) -> Result<Self::Replies> {
        results.into_iter().map(B::first_error).collect()
    }
}

impl<B: Batch> Batch for Option<B> {
    type Replies = Option<B::Replies>;
    type Results = Option<B::Results>;
    type Decoders = Option<B::Decoders>;

    fn take_apart(self, grid: &Grid, commands: &mut Vec<Command>) -> Self::Decoders {
        self.map(|batch| batch.take_apart(grid, commands))
    }

    fn decode(decoders: Self::Decoders, replies: &mut Replies<'_>) -> Self::Results {
        decoders.map(|decoders| B::decode(decoders, replies))
    }

    fn first_error(results: Self::Results) -> Result<Self::Replies> {
        results.map(B::first_error).transpose()
    }
}

/// A member of a batch that sends nothing and has this value as its reply. It carries what a
/// [watch's](Grid::watch) body worked out to its caller.
#[derive(Clone, Copy, Debug)]
pub struct Carry<T>(pub T);

impl<T: Send + 'static> Batch for Carry<T> {
    type Replies = T;
    type Results = T;
    type Decoders = T;

    fn take_apart(self, _: &Grid, _: &mut Vec<Command>) -> T {
        self.0
    }

    fn decode(value: T, _: &mut Replies<'_>) -> T {
        value
    }

    fn first_error(value: T) -> Result<T> {
        Ok(value)
    }
}

macro_rules! tuples {
    ([$($done:tt)*]) => {};
    ([$($member:ident $at:tt)*] $next:ident $next_at:tt $($rest:tt)*) => {
        tuples!(@one $($member $at)* $next $next_at);
        tuples!([$($member $at)* $next $next_at] $($rest)*);
    };
    (@one $($member:ident $at:tt)+) => {
        impl<$($member: Batch),+> Batch for ($($member,)+) {
            type Replies = ($($member::Replies,)+);
            type Results = ($($member::Results,)+);
            type Decoders = ($($member::Decoders,)+);

            fn take_apart(self, grid: &Grid, commands: &mut Vec<Command>) -> Self::Decoders {
                ($(self.$at.take_apart(grid, commands),)+)
            }

            fn decode(decoders: Self::Decoders, replies: &mut Replies<'_>) -> Self::Results {
                ($($member::decode(decoders.$at, replies),)+)
            }

            fn first_error(results: Self::Results) -> Result<Self::Replies> {
                Ok(($($member::first_error(results.$at)?,)+))
            }
        }
    };
}

tuples!([] A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11);
