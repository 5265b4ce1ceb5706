#[test]
fn uses_a_dependency() {
    let expected = std::env::var("WRONG").unwrap_or("7".into());
    assert_eq!(itoa::Buffer::new().format(7), expected);
}
