//! `#[cached(cache = ..., key = ...)]`: the function's body becomes the loader of a cache entry.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote_spanned};
use syn::parse::Parser;
use syn::spanned::Spanned;
use syn::{Error, Expr, ItemFn, Result, ReturnType, Type};

const USAGE: &str = "as in `#[cached(cache = self.products, key = id)]`";

pub(crate) fn expand(arguments: TokenStream, item: TokenStream) -> Result<TokenStream> {
    let (cache, key) = parse_arguments(arguments)?;
    let mut function: ItemFn = syn::parse2(item)
        .map_err(|error| Error::new(error.span(), "#[cached] belongs on an async function with a body"))?;
    let signature = &function.sig;
    if signature.asyncness.is_none() {
        return Err(Error::new_spanned(signature.fn_token, "#[cached] needs an `async fn`"));
    }
    let output = match &signature.output {
        ReturnType::Type(_, output) if matches!(**output, Type::Path(_) | Type::Group(_)) => output,
        ReturnType::Type(_, output) => return Err(needs_result(output)),
        ReturnType::Default => return Err(needs_result(&signature.ident)),
    };
    // The key is encoded before the body takes the arguments, so the two may name the same ones.
    let entry = syn::Ident::new("entry", Span::mixed_site());
    let find = quote_spanned!(key.span()=> {
        // A method call borrows a value and leaves a reference as it is.
        trait CacheKey {
            fn as_cache_key(&self) -> &Self { self }
        }
        impl<T: ?Sized> CacheKey for T {}
        (#cache).entry((#key).as_cache_key())
    });
    let body = &function.block;
    let load = quote_spanned!(output.span()=> #entry.or_load(async move || -> #output #body).await);
    *function.block = syn::parse_quote!({ let #entry = #find; #load });
    Ok(function.into_token_stream())
}

fn parse_arguments(arguments: TokenStream) -> Result<(Expr, Expr)> {
    let (mut cache, mut key) = (None, None);
    let parser = syn::meta::parser(|argument| {
        let slot = match argument.path.get_ident() {
            Some(name) if name == "cache" => &mut cache,
            Some(name) if name == "key" => &mut key,
            _ => {
                return Err(
                    argument.error("expected `cache` or `key`; options such as the TTL are the cache's")
                );
            }
        };
        match slot.replace(argument.value()?.parse::<Expr>()?) {
            Some(_) => Err(Error::new_spanned(&argument.path, "this is given twice")),
            None => Ok(()),
        }
    });
    parser.parse2(arguments)?;
    let missing = |name| Error::new(Span::call_site(), format!("#[cached] needs `{name}`, {USAGE}"));
    let (cache, key) = (cache.ok_or_else(|| missing("cache"))?, key.ok_or_else(|| missing("key"))?);
    match (&cache, &key) {
        (Expr::Lit(name), _) => {
            Err(Error::new_spanned(name, format!("`cache` takes a `Cache`, not its name, {USAGE}")))
        }
        // Taken as text, Spring's `key = "#id"` would give every call the same entry.
        (_, Expr::Lit(text)) if text.to_token_stream().to_string().starts_with("\"#") => {
            Err(Error::new_spanned(text, format!("`key` takes a Rust expression, not Spring's, {USAGE}")))
        }
        _ => Ok((cache, key)),
    }
}

fn needs_result(place: impl ToTokens) -> Error {
    Error::new_spanned(place, "#[cached] needs a function that returns a `Result`, since a cache can fail")
}

#[cfg(test)]
mod tests {
    use super::expand;

    #[test]
    fn misuse_is_pointed_out() {
        let (good, function) = ("cache = c, key = id", "async fn find(id: u8) -> Result<u8> { Ok(id) }");
        let cases = [
            ("key = id", function, "needs `cache`", None),
            ("cache = c", function, "needs `key`", None),
            ("cache = c, key = id, ttl = 5", function, "expected `cache` or `key`", Some("ttl")),
            ("cache = c, key = a, key = b", function, "given twice", Some("key")),
            (r#"cache = "products", key = id"#, function, "not its name", Some(r#""products""#)),
            (r##"cache = c, key = "#id""##, function, "not Spring's", Some(r##""#id""##)),
            (good, "fn find() -> Result<u8> { Ok(1) }", "needs an `async fn`", Some("fn")),
            (good, "async fn find() {}", "returns a `Result`", Some("find")),
            (good, "async fn find() -> (u8, u8) { (1, 2) }", "returns a `Result`", Some("(u8, u8)")),
            (good, "struct Find;", "belongs on an async function", Some("struct")),
        ];
        for (arguments, item, message, place) in cases {
            let error = expand(arguments.parse().unwrap(), item.parse().unwrap()).unwrap_err();
            assert!(error.to_string().contains(message), "{arguments} on {item}: {error}");
            if place.is_some() {
                assert_eq!(error.span().source_text().as_deref(), place, "{error}");
            }
        }
    }
}
