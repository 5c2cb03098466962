//! The procedural macros of redgrid, one module for each. Applications use them through the `redgrid` crate.

mod cached;

use proc_macro::TokenStream;

/// Caches what an async function or method returns.
///
/// `cache` is an expression for a `redgrid::cache::Cache`, and `key` one for the key or a reference to it. Both
/// may use the arguments. The body becomes the loader of `Cache::get_or_load`, so the function returns a `Result`
/// of the cache's value or of an `Option` of it, whose error converts from `redgrid::Error`.
#[proc_macro_attribute]
pub fn cached(arguments: TokenStream, item: TokenStream) -> TokenStream {
    or_report(cached::expand(arguments.into(), item.clone().into()), item)
}

/// On an error the item stays as it was written, so that its users do not fail to compile as well.
fn or_report(expansion: syn::Result<proc_macro2::TokenStream>, mut item: TokenStream) -> TokenStream {
    expansion.map(TokenStream::from).unwrap_or_else(|error| {
        item.extend(TokenStream::from(error.into_compile_error()));
        item
    })
}
