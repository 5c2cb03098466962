//! The macros that declare each command and each option once.

use redgrid_driver::{Command, ToArgs};

use crate::Call;

/// Declares methods of [`Raw`](super::Raw), each as `fn name<T>(parameters) -> Operation = COMMAND(arguments);`.
///
/// A parameter with no type takes any [`ToArgs`], and a type parameter any `FromReply`. `=> decoder` after the
/// arguments reads a reply that does not decode by its type alone.
macro_rules! commands {
    ($(
        $(#[$meta:meta])*
        fn $name:ident $(<$($generic:ident $(: $bound:ident $(+ $more:ident)*)?),+>)?
            ($($parameter:ident $(: $type:ty)?),*) -> $operation:ty
            = $spec:ident($($argument:expr),*) $(=> $decode:expr)?;
    )*) => {
        impl $crate::raw::Raw<'_> {$(
            $(#[$meta])*
            #[doc = concat!("\n\nSends `", stringify!($spec), "`.")]
            #[inline]
            pub fn $name $(<$($generic: ::redgrid_driver::FromReply $(+ $bound $(+ $more)*)?),+>)? (
                &self, $($parameter: commands!(@type $($type)?)),*
            ) -> $operation {
                let command = ::redgrid_driver::Command::new(&::redgrid_driver::commands::table::$spec);
                let call = $crate::Call::new(self.grid, command $(.arg($argument))*, commands!(@decoder $($decode)?));
                $crate::raw::declare::FromCall::from_call(call)
            }
        )*}
    };
    (@type) => { impl ::redgrid_driver::ToArgs };
    (@type $type:ty) => { $type };
    (@decoder) => { |reply, _| reply.read() };
    (@decoder $decode:expr) => { |reply, _| $decode(reply) };
}
pub(super) use commands;

/// Declares the operations that take options. `R` is the reply, which an option may change.
macro_rules! builders {
    ($($(#[$meta:meta])* $name:ident;)*) => {$(
        $(#[$meta])*
        #[must_use = "an operation does nothing until it is awaited, blocked on or put in a pipeline"]
        pub struct $name<R>($crate::Call<R>);

        impl<R> $name<R> {
            /// Gives this call a deadline other than the configured one.
            pub fn timeout(self, timeout: ::std::time::Duration) -> Self {
                Self(self.0.timeout(timeout))
            }
        }

        impl<R> $crate::raw::declare::FromCall for $name<R> {
            type Reply = R;

            #[inline]
            fn from_call(call: $crate::Call<R>) -> Self {
                Self(call)
            }
        }

        impl<R> ::std::fmt::Debug for $name<R> {
            fn fmt(&self, f: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                self.0.fmt(f)
            }
        }

        $crate::operation::operation!([R] $name<R> => R, |builder| builder.0);
    )*};
}
pub(super) use builders;

/// Declares a builder's options, each as `fn name(parameters) = (arguments);`. They go at the command's end, unless
/// they are wrapped in [`At`]. One that changes the reply says `-> Builder<Reply>`, and perhaps `=> decoder`.
macro_rules! options {
    (impl[$($generics:tt)*] $builder:ty {$(
        $(#[$meta:meta])*
        fn $name:ident $(<$generic:ident>)? ($($parameter:ident $(: $type:ty)?),*) $(-> $changed:ty)?
            = ($($argument:expr),*) $(=> $decode:expr)?;
    )*}) => {
        impl<$($generics)*> $builder {$(
            $(#[$meta])*
            pub fn $name $(<$generic: ::redgrid_driver::FromReply>)? (
                self, $($parameter: commands!(@type $($type)?)),*
            ) -> options!(@result $($changed)?) {
                let call = self.0.map_command(|command| command $(.arg($argument))*);
                $crate::raw::declare::FromCall::from_call(options!(@call call $($changed)?; $($decode)?))
            }
        )*}
    };
    (@result) => { Self };
    (@result $changed:ty) => { $changed };
    (@call $call:ident;) => { $call };
    (@call $call:ident $changed:ty; $($decode:expr)?) => { $call.decoded_by(commands!(@decoder $($decode)?)) };
}
pub(super) use options;

/// An operation that is one call and nothing more.
pub(super) trait FromCall {
    type Reply;

    fn from_call(call: Call<Self::Reply>) -> Self;
}

impl<R> FromCall for Call<R> {
    type Reply = R;

    #[inline]
    fn from_call(call: Self) -> Self {
        call
    }
}

/// Arguments that go in at this position, where the name is 0.
pub(super) struct At<T>(pub usize, pub T);

impl<T: ToArgs> ToArgs for At<T> {
    fn write_args(&self, command: &mut Command) {
        let start = command.argument_count();
        self.1.write_args(command);
        command.move_arguments(start..command.argument_count(), self.0.min(start));
    }
}
