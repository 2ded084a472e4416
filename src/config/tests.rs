use anyhow::Result;

use super::*;

const WEBHOOK: &str = "[[webhooks]]\nname = 'team'\nurl = 'https://chat.example/hook/12345'\n";

fn loaded(file: impl AsRef<[u8]>, environment: &[(&str, &str)]) -> Result<(Settings, Vec<String>)> {
    let path = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&path, file).unwrap();
    let environment = environment.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect();
    load(&Sources { file: Some(path.path().into()), environment, flags: vec![("database", "flag.db".into())] })
}

fn refusal(file: &str) -> String {
    format!("{:#}", loaded(file, &[]).err().expect("the settings were accepted"))
}

#[test]
fn flags_beat_the_environment_which_beats_the_file() {
    let file = "\u{feff}database = 'file.db'\r\nlocale = 'hu'\r\n[timing]\r\nrunning_ttl_seconds = 5";
    let environment = [
        ("TURNLINE_DATABASE", "env.db"),
        ("TURNLINE_LOCALE", "zh"),
        ("TURNLINE_CORS_ORIGINS", "https://a.example, https://b.example"),
        ("TURNLINE_MODELS__LIGHT__BASE_URL", "http://127.0.0.1:1/v1"),
        ("TURNLINE_MODELS__LIGHT__MODEL", "7"),
        ("TURNLINE_TOKEN", "for-the-client"),
        ("TURNLINE_PORT", "tcp://10.0.0.1:80"),
    ];
    let (settings, warnings) = loaded(file, &environment).unwrap();
    assert_eq!(settings.database, "flag.db");
    assert_eq!(settings.locale, "zh");
    assert_eq!(settings.timing.running_ttl_seconds, 5.0);
    assert_eq!(settings.cors_origins.len(), 2);
    assert_eq!(settings.models["light"].model, "7");
    assert_eq!(warnings, ["the environment variable TURNLINE_PORT matches no setting and is ignored"]);
}

#[test]
fn a_file_in_utf_16_is_read() {
    let file: Vec<u8> = "\u{feff}locale = 'hu'".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(loaded(file, &[]).unwrap().0.locale, "hu");
}

#[test]
fn a_webhook_can_come_wholly_from_the_environment() {
    let environment = [
        ("TURNLINE_WEBHOOKS", r#"[{"name": "team", "url_env": "TURNLINE_HOOK", "secret_env": "KEY"}]"#),
        ("TURNLINE_HOOK", "https://chat.example/hook/12345"),
        ("KEY", "whsec_c2lnbmluZy1rZXk="),
    ];
    let (settings, warnings) = loaded("", &environment).unwrap();
    assert_eq!(settings.webhooks[0].signing_key().unwrap(), b"signing-key");
    assert_eq!(warnings, [""; 0]);
    let hidden = Vault::open(&settings).unwrap().current().hide("https://chat.example/hook/12345 c2lnbmluZy1rZXk=");
    assert_eq!(hidden.as_str(), "[secret] [secret]");
}

#[test]
fn a_refusal_names_the_key_and_the_value() {
    for (file, words) in [
        ("[timing]\non_statrup = 'keep'", ["timing", "on_statrup"]),
        ("[timing]\non_startup = 'maybe'", ["timing.on_startup", "maybe"]),
        ("[timing]\nrunning_ttl_seconds = -3", ["timing.running_ttl_seconds", "-3"]),
        ("[retention]\nrequest_days = nan", ["retention.request_days", "NaN"]),
        ("[jobs]\nmax_attempts = 'many'", ["jobs.max_attempts", "many"]),
        ("locale = 'fr'", ["locale", "fr"]),
        ("public_url = 'list.example'", ["public_url", "list.example"]),
        ("[session_summary]\nmodel_role = 'light'", ["session_summary.model_role", "light"]),
        ("[models.default]\nmodel = 'm'\nbase_url = 'localhost:1'", ["models.default.base_url", "localhost:1"]),
        ("[secrets]\nenv = ['MISSING']", ["secrets.env", "MISSING"]),
        (&format!("{WEBHOOK}events = ['turn.began']"), ["webhooks[0].events", "turn.began"]),
        (&format!("{WEBHOOK}reasons = ['bored']"), ["webhooks[0].reasons", "bored"]),
        (&format!("{WEBHOOK}format = 'fax'"), ["webhooks[0].format", "fax"]),
        (&format!("{WEBHOOK}{WEBHOOK}"), ["webhooks[1].name", "team"]),
    ] {
        let message = refusal(file);
        assert!(words.iter().all(|word| message.contains(word)), "{message}");
    }
}

#[test]
fn a_refusal_never_shows_a_secret() {
    for file in [
        "[auth]\njwt_secret = 12345",
        "[auth]\njwt_secret = 12345x",
        "[auth]\ntokens = ['12345']",
        "[secrets]\nvalues = ['12345']",
        "[secrets]\nvalues = '12345'",
        "webhooks = ['https://chat.example/12345']",
        "[[webhooks]]\nname = 'team'\nurl = 'chat.example/12345'",
        "[[webhooks]]\nname = 'team'\nurl_env = 'https://chat.example/12345'",
        &format!("{WEBHOOK}secret = 'not base64 12345'"),
    ] {
        assert!(!refusal(file).contains("12345"), "{}", refusal(file));
    }
}

#[test]
fn a_changed_secrets_file_is_read_again_and_old_values_stay_hidden() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "\u{feff}first-value\r\n\r\n").unwrap();
    let mut settings = Settings::default();
    settings.secrets.files.push(file.path().into());
    let vault = Vault::open(&settings).unwrap();
    assert_eq!(vault.current().hide("first-value the-second-value").as_str(), "[secret] the-second-value");
    std::fs::write(&file, "the-second-value-\nthe-second-value").unwrap();
    assert_eq!(vault.current().hide("first-value the-second-value").as_str(), "[secret] [secret]");
}

/// The TOML blocks of the reference: the defaults, and then the tables that may be repeated.
fn reference_blocks() -> Vec<&'static str> {
    let page = include_str!("../../docs/settings.md");
    page.split("```toml\n").skip(1).map(|rest| rest.split_once("```").unwrap().0).collect()
}

#[test]
fn the_reference_gives_every_setting_with_its_default() {
    let mut defaults = Settings::default();
    defaults.timing.on_startup = Some(OnStartup::Discard);
    let mut defaults = toml::Table::try_from(defaults).unwrap();
    defaults.remove("models");
    defaults.remove("webhooks");
    defaults["auth"].as_table_mut().unwrap().remove("tokens");
    assert_eq!(reference_blocks()[0].parse::<toml::Table>().unwrap(), defaults);
}

#[test]
fn the_reference_gives_every_key_of_a_model_a_webhook_and_a_token() {
    let block = reference_blocks()[1];
    let written: toml::Table = block.parse().unwrap();
    let (settings, _) = loaded(block, &[]).unwrap();
    let whole = toml::Table::try_from(&settings).unwrap();
    assert_eq!(written["models"], whole["models"]);
    assert_eq!(written["webhooks"], whole["webhooks"]);
    assert_eq!(written["auth"]["tokens"], whole["auth"]["tokens"]);
}

#[test]
fn the_policy_follows_the_settings() {
    let file = format!("[timing]\nwaiting_ttl_seconds = 0\n[turn_summary]\nenabled = false\ntitles = true\n{WEBHOOK}");
    let policy = loaded(file + "delay_seconds = 1.5\nreasons = ['Missed']", &[]).unwrap().0.policy();
    assert_eq!([policy.running_ttl_ms, policy.waiting_ttl_ms], [Some(1_800_000), None]);
    assert!(!policy.lines.titles && !policy.lines.has_model);
    assert_eq!(policy.webhooks[0].delay_ms, 1500);
    assert_eq!(policy.webhooks[0].reasons, Some(vec![crate::domain::attention::AttentionReason::Missed]));
}
