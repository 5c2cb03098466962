//! Files as editors save them, and files past the limits.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

const SAMPLES: [(&str, &str); 3] = [
    ("application.yml", include_str!("samples/application.yml")),
    ("sentinel.properties", include_str!("samples/sentinel.properties")),
    ("redisson.yaml", include_str!("samples/redisson.yaml")),
];

#[test]
fn files_saved_on_windows_read_the_same() {
    for (name, text) in SAMPLES {
        let folder = Folder::with(&[(name, text)]);
        let read = || {
            folder.loader(name).load().map(|config| (config.explain().unwrap(), password(&config))).unwrap()
        };
        let expected = read();
        let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let little = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let big = marked.encode_utf16().flat_map(u16::to_be_bytes).collect();
        for bytes in [marked.into_bytes(), little, big, text.replace('\n', "\r").into_bytes()] {
            std::fs::write(folder.0.path().join(name), bytes).unwrap();
            assert_eq!(read(), expected);
        }
    }
}

#[test]
fn comments_in_gbk_or_latin_1_are_ignored_but_values_in_use_must_be_text() {
    for (name, separator) in [("a.yml", ": "), ("a.properties", "=")] {
        let line = |key: &str, value: &[u8]| [key.as_bytes(), separator.as_bytes(), value, b"\n"].concat();
        let comments = b"# \xc3\xdc\xc2\xeb \xc2\x80 \xc2\x85 x \xd5\x5c\n# caf\xe9 C:\\users\n".to_vec();
        let text = [comments, line("greeting", b"caf\xe9"), line("spring.redis.host", b"h")].concat();
        assert_reads(load(name, &text, &[]), &["address=h:6379"]);
        let text = [text, line("spring.redis.password", b"hunter\xe9")].concat();
        assert_refused(load(name, text, &[]), &[":5", "spring.redis.password", "not valid text"]);
    }
}

#[test]
fn trailing_spaces_are_kept_only_in_passwords() {
    let text =
        "spring.redis.host=h \nspring.redis.port=1 \nspring.redis.timeout=2s\t\nspring.redis.password=pw ";
    let config = checked(properties(text), &["address=h:1", "timeout=2s"]);
    assert_eq!(password(&config).unwrap(), "pw ");
}

#[test]
fn a_comment_after_a_property_is_part_of_the_value() {
    let text = "spring.redis.sentinel.nodes=s\nspring.redis.sentinel.master=m1 #name";
    assert_refused(properties(text), &["application.properties:2", "\"m1 #name\""]);
}

#[test]
fn quotes_in_properties_are_pointed_out() {
    assert_refused(properties("spring.redis.host=\"h\""), &["properties:1", "quotes are part of the value"]);
    let config = properties("spring.redis.host=h\nspring.redis.password='hunter2'").unwrap();
    assert_eq!(password(&config).unwrap(), "'hunter2'");
    assert_warned(&config, &["properties:2", "quotes are part of the value"]);
}

#[test]
fn spaces_and_colons_pasted_from_the_web_are_pointed_out() {
    assert_refused(with_host("password:\u{a0}hunter2\nport: 1"), &["application.yml:3", "U+00A0"]);
    assert_refused(with_host("password：hunter2\nport: 1"), &["application.yml:3", "U+FF1A"]);
    assert_warned(
        &yaml("spring.redis:\n  host: h\n\u{a0} port: 1").unwrap(),
        &["application.yml:3", "no-break"],
    );
    let joined = properties("spring.redis.host=h\n\u{feff}spring.redis.port=1").unwrap();
    assert_warned(&joined, &["application.properties:2", "invisible"]);
}

#[test]
fn properties_have_javas_separators_escapes_and_continuations() {
    let text = "! note\n  spring.redis.cluster.nodes : a\\:1,\\\n    b\nspring.redis.timeout 1s\n\
                spring.redis.timeout = 2s\npath=C:\\users\nspring.redis.password=\\u00e9\\ud83d\\ude00\\t\\\\";
    let config = checked(properties(text), &["cluster.nodes=a:1, b:6379", "timeout=2s"]);
    assert_eq!(password(&config).unwrap(), "é😀\t\\");
    assert_refused(properties("spring.redis.password=hunter\\u2"), &["four hex digits"]);
    assert_warned(&properties("spring.redis.host=h\nspring.redis.password=é").unwrap(), &["ISO-8859-1"]);
}

#[test]
fn yaml_has_anchors_and_merges_and_no_repeated_keys() {
    let text = "base: &base {host: b, port: 1}\nspring.redis:\n  <<: *base\n  host: h";
    assert_reads(yaml(text), &["address=h:1"]);
    assert_refused(with_host("host: again"), &["application.yml:3", "twice"]);
    assert_refused(yaml("spring:\n\tredis:\n\t\thost: h"), &["application.yml:2", "tab"]);
}

#[test]
fn a_maven_placeholder_is_explained() {
    assert_refused(
        yaml("spring:\n  profiles:\n    active: @profiles.active@"),
        &["application.yml:3", "Maven"],
    );
    assert_refused(
        properties("spring.profiles.active=@profiles.active@"),
        &["application.properties:1", "Maven"],
    );
    assert_eq!(password(&with_host("password: '@pw@'").unwrap()).unwrap(), "@pw@");
}

#[test]
fn what_is_not_a_config_file_is_refused() {
    assert_refused(Folder::with(&[("a.yml", "")]).loader("b.yml").load(), &["b.yml", "cannot be read"]);
    assert_refused(load("redis.conf", "port 1", &[]), &["must end in"]);
    assert_refused(yaml("a\0:\0"), &["save it as UTF-8"]);
}

#[test]
fn size_aliases_and_placeholders_are_bounded() {
    assert_refused(yaml(&"#".repeat((4 << 20) + 1)), &["limit of 4 MiB"]);
    assert_refused(yaml(&format!("a: {}", "[".repeat(150))), &["yml:1"]);

    let levels =
        |line: fn(usize, usize) -> String, count| (1..count).map(|at| line(at, at - 1)).collect::<String>();
    let wide = levels(|at, below| format!("a{at}: &a{at} [*a{below}, *a{below}]\n"), 40);
    assert_refused(yaml(&format!("a0: &a0 {{}}\n{wide}")), &["expands to more than"]);
    let deep = levels(|at, below| format!("a{at}: &a{at} [*a{below}]\n"), 200);
    assert_refused(yaml(&format!("a0: &a0 x\n{deep}")), &["deeper than"]);
    assert_refused(yaml("a: &a [*a]"), &["contains it"]);
    let doubling = levels(|at, below| format!("a{at}=${{a{below}}}${{a{below}}}\n"), 30);
    assert_refused(
        properties(&format!("a0=\n{doubling}spring.redis.host=${{a29}}")),
        &["expands to more than"],
    );
}

#[test]
fn control_characters_do_not_reach_the_terminal() {
    let config = with_host("username: \"a\\e[2Jb\"\n\"x\\e[2J\": 1").unwrap();
    let printed = format!("{}{}", config.explain().unwrap(), config.warnings().concat());
    assert!(printed.contains("a\\u{1b}[2Jb") && !printed.contains('\x1b'), "{printed}");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_damaged_file_loads_or_gives_a_config_error(
        sample in 0..3_usize,
        at in any::<prop::sample::Index>(),
        cut in 0..4_usize,
        damage in r#"[-:=#!&*${}\[\]"'\\,. \n\té0]{0,3}"#,
    ) {
        let (name, text) = SAMPLES[sample];
        let at = at.index(text.len() - cut);
        match load(name, [&text[..at], &damage, &text[at + cut..]].concat(), &[]) {
            Ok(config) => drop(config.explain()),
            Err(error) => assert!(error.kind() == ErrorKind::Config && error.reason().contains(name), "{error}"),
        }
    }
}
