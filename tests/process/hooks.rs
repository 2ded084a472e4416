//! `turnline hooks` and `turnline service`, in a scratch home.

use std::fs;

use serde_json::{Value, json};

use crate::support::Shell;

const URL: &str = "http://127.0.0.1:1";

fn shell_with(path: &str, text: &str) -> Shell {
    let shell = Shell::new(URL);
    fs::create_dir_all(shell.path(path).parent().unwrap()).unwrap();
    fs::write(shell.path(path), text).unwrap();
    shell
}

fn read(shell: &Shell, path: &str) -> String {
    fs::read_to_string(shell.path(path)).unwrap()
}

#[test]
fn installing_keeps_the_persons_settings_and_uninstalling_restores_them() {
    let own = "{\n\t\"model\": \"caf\\u00e9\",\n\t\"hooks\": {\n\t\t\"Stop\": [\n\t\t\t{\"hooks\": [{\"command\": \"say done\"}]}\n\t\t]\n\t}\n}\n";
    for (host, path) in
        [("claude-code", ".claude/settings.json"), ("codex", ".codex/hooks.json"), ("gemini", ".gemini/settings.json")]
    {
        let shell = shell_with(path, own);
        assert!(shell.ok(&format!("turnline hooks {host} --install --project \"it's\"")).contains("Installed"));
        let installed: Value = serde_json::from_str(&read(&shell, path)).unwrap();
        assert_eq!(installed["hooks"]["Stop"][0]["hooks"][0]["command"], "say done");
        let command = installed["hooks"]["SessionEnd"][0]["hooks"][0]["command"].as_str().unwrap();
        assert!(command.contains(&format!(r" hook {host} --url={URL}/ '--project=it'\''s' ")), "{command}");
        assert_eq!(read(&shell, &format!("{path}.turnline-1.bak")), own);

        assert!(shell.ok(&format!("turnline hooks {host} --install --project \"it's\"")).contains("already"));
        shell.ok(&format!("turnline hooks {host} --uninstall"));
        assert_eq!(read(&shell, path), own);
    }
}

#[test]
fn the_entries_of_the_first_release_are_replaced() {
    let http = json!({"type": "http", "url": "http://127.0.0.1:7411/v1/hooks/claude-code?project_id=shop"});
    let notes = json!({"type": "command", "command": "/bin/turnline context --start-hook --url x 2>/dev/null || true"});
    let curl = "curl -q -s -g -m 2 -o /dev/null --data-binary @- http://127.0.0.1:7411/v1/hooks/codex || true";
    let claude_code =
        json!({"Stop": [{"hooks": [http]}], "SessionStart": [{"matcher": "startup|clear", "hooks": [notes]}]});
    let codex = json!({"Stop": [{"hooks": [{"type": "command", "command": curl}]}]});
    for (host, path, hooks) in
        [("claude-code", ".claude/settings.json", claude_code), ("codex", ".codex/hooks.json", codex)]
    {
        let shell = shell_with(path, &json!({"hooks": hooks}).to_string());
        assert!(shell.ok("turnline doctor").contains(&format!("{host}: hooks are installed but out of date")));
        shell.ok(&format!("turnline hooks {host} --install"));
        let printed: Value = serde_json::from_str(&shell.ok(&format!("turnline hooks {host}"))).unwrap();
        assert_eq!(serde_json::from_str::<Value>(&read(&shell, path)).unwrap(), printed);
    }
}

#[test]
fn settings_that_cannot_be_understood_are_left_alone() {
    for text in ["{\"model\": ", "[]", "{\"hooks\": []}", "{\"hooks\": {\"Stop\": 1}}"] {
        let shell = shell_with(".claude/settings.json", text);
        let printed = shell.run("turnline hooks claude-code --install");
        assert!(!printed.is_success() && printed.says("was left as it is"), "{printed:?}");
        assert_eq!(read(&shell, ".claude/settings.json"), text);
    }
}

#[test]
fn the_mcp_server_is_registered_beside_others_and_comments_stay() {
    let toml = "# Mine\nmodel = \"m\"\n\n[mcp_servers.other]\ncommand = \"other\"\n";
    let jsonc = |table| format!("{{\n  // Mine\n  \"{table}\": {{\n    \"other\": {{}}\n  }}\n}}\n");
    for (host, path, own) in [
        ("claude-code", ".claude.json", "{\n  \"theme\": \"dark\"\n}\n".to_owned()),
        ("codex", ".codex/config.toml", toml.to_owned()),
        ("gemini", ".gemini/settings.json", jsonc("mcpServers")),
        ("opencode", ".config/opencode/opencode.json", jsonc("mcp")),
    ] {
        let shell = shell_with(path, &own);
        assert!(shell.ok(&format!("turnline hooks {host} --install --mcp")).contains("Registered the MCP server"));
        assert!(read(&shell, path).contains(&format!("\"mcp\", \"--url={URL}/\"")), "{}", read(&shell, path));
        assert!(shell.ok(&format!("turnline hooks {host} --install --mcp")).contains("already has the MCP server"));
        shell.ok(&format!("turnline hooks {host} --uninstall"));
        assert_eq!(read(&shell, path), own);
        assert!(!shell.path(".config/opencode/plugins/turnline.js").exists());
    }
}

#[test]
fn the_doctor_tells_of_hooks_that_codex_does_not_trust() {
    let shell = Shell::new(URL);
    shell.ok("turnline hooks codex --install; turnline hooks opencode --install");
    let findings = shell.ok("turnline doctor");
    assert!(findings.contains("warn  codex: hooks are installed but not trusted; none has fired yet"), "{findings}");
    assert!(
        findings.contains("opencode: hooks are installed;") && findings.contains("gemini: hooks are not installed")
    );

    let installed: Value = serde_json::from_str(&read(&shell, ".codex/hooks.json")).unwrap();
    let mut trust = String::new();
    for event in installed["hooks"].as_object().unwrap().keys() {
        trust += &format!("[hooks.state.'/x/hooks.json:{}:0:0']\ntrusted_hash = 'x'\n", event.to_lowercase());
    }
    fs::write(shell.path(".codex/config.toml"), trust).unwrap();
    shell.ok("echo '{\"session_id\": \"s1\"}' | turnline hook codex");
    assert!(shell.ok("turnline doctor").contains("ok    codex: hooks are installed; one last fired at"));
}

#[cfg(target_os = "linux")]
#[test]
fn the_service_is_installed_as_a_user_unit_and_its_data_outlives_it() {
    let shell = shell_with("bin/systemctl", "#!/bin/sh\necho \"$*\" >> ~/calls\n");
    let service =
        |action: &str| shell.ok(&format!("chmod +x bin/systemctl; PATH=~/bin:$PATH turnline service {action}"));
    service("install");
    let database = shell.path(".local/share/turnline/turnline.db");
    let unit = read(&shell, ".config/systemd/user/turnline.service");
    assert!(unit.contains(&format!("turnline serve --database {}\n", database.display())), "{unit}");
    service("uninstall");
    assert!(!shell.path(".config/systemd/user/turnline.service").exists() && database.parent().unwrap().exists());
    let calls = "--user daemon-reload\n--user enable turnline.service\n--user restart turnline.service\n";
    assert_eq!(read(&shell, "calls"), format!("{calls}--user disable --now turnline.service\n"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_service_that_cannot_be_started_says_how_to_run_it_by_hand() {
    let shell = shell_with("bin/systemctl", "#!/bin/sh\necho 'Failed to connect to bus' >&2; exit 1\n");
    let printed = shell.run("chmod +x bin/systemctl; PATH=~/bin:$PATH turnline service install");
    let database = shell.path(".local/share/turnline/turnline.db");
    assert!(
        printed.says("connect to bus") && printed.says(&format!("--database {}", database.display())),
        "{printed:?}"
    );
}
