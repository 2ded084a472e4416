use serde_json::{Value, json};
use wiremock::matchers::path;
use wiremock::{Mock, MockServer, ResponseTemplate};

use super::message::Message;
use super::receiver::signature;
use super::send_test_notice;
use crate::base::time::Instant;
use crate::config::{Settings, Webhook, WebhookFormat};
use crate::domain::attention::{Attention, AttentionReason};
use crate::domain::conversation::Row;
use crate::domain::notice::Notice;
use crate::domain::policy::NoticeKind;

fn waiting(title: &str, text: &str) -> Notice {
    let at = Instant::from_unix_ms(1_700_000_000_000);
    let attention = Attention::new(AttentionReason::Waiting, at, Some(text.into()), "t1".into());
    let row = Row { id: "a&b/1".into(), title: Some(title.into()), attention: Some(attention), ..Row::default() };
    Notice { kind: NoticeKind::AttentionOpened, at, row, turn_id: None, summary_id: None, cleared: None }
}

fn with_page() -> Settings {
    Settings { public_url: "https://example.com/turnline".into(), ..Settings::default() }
}

fn json_of(message: &Message) -> Value {
    serde_json::from_str(&message.body).unwrap()
}

#[test]
fn a_signature_covers_the_id_the_time_and_the_body() {
    // printf 'msg_1.1700000000.{}' | openssl dgst -sha256 -hmac key -binary | base64
    assert_eq!(signature(b"key", "msg_1", 1_700_000_000, "{}"), "v1,XaXLFEFQ69Q4+demDWPEv5ydXczDW2mM5crCUEFcFBA=");
}

#[test]
fn the_standard_format_holds_the_row_and_names_only_a_turn_that_it_does_not_show() {
    let mut notice = waiting("Export", "May I?");
    let body = json_of(&Message::of(&notice, WebhookFormat::Standard, &with_page()));
    assert_eq!(body.as_object().unwrap().keys().collect::<Vec<_>>(), ["type", "timestamp", "data"]);
    assert_eq!(body["type"], "attention.opened");
    assert_eq!(body["timestamp"], "2023-11-14T22:13:20.000Z");
    assert_eq!(body["data"]["attention"]["text"], "May I?");

    notice.turn_id = Some("older".into());
    assert_eq!(json_of(&Message::of(&notice, WebhookFormat::Standard, &with_page()))["turn_id"], "older");
}

#[test]
fn text_in_a_slack_message_mentions_nobody_and_names_no_link() {
    let notice = waiting("<!channel> & @here", "See <https://example.org|the docs>");
    let text = "“&lt;!channel&gt; &amp; @\u{200b}here” is waiting for you: See &lt;https://example.org|the docs&gt; \
        <https://example.com/turnline/?open=a%26b%2F1|Open>";
    let body = json_of(&Message::of(&notice, WebhookFormat::Slack, &with_page()));
    assert_eq!(body, json!({"text": text, "unfurl_links": false, "unfurl_media": false}));
}

#[test]
fn a_rows_own_link_wins_and_cannot_leave_its_brackets() {
    let mut notice = waiting("Export", "May I?");
    notice.row.url = Some("https://host.example/c?x=1&y=|><!here>".into());
    let body = json_of(&Message::of(&notice, WebhookFormat::Slack, &with_page()));
    assert!(body["text"].as_str().unwrap().ends_with(" <https://host.example/c?x=1&amp;y=%7C%3E%3C!here%3E|Open>"));
}

#[test]
fn text_in_an_ntfy_message_sets_no_header_and_stays_within_its_size() {
    let notice = waiting("Export\r\nX-Email: a@example.org", "May I?");
    let message = Message::of(&notice, WebhookFormat::Ntfy, &Settings::default());
    assert_eq!(message.body, "“Export X-Email: a@example.org” is waiting for you: May I?");
    assert_eq!(message.headers, [("x-priority", "high".to_owned())]);

    let mut long = waiting(&"😀".repeat(5000), &"😀".repeat(5000));
    long.row.url = Some(format!("https://host.example/{}", "a".repeat(2000)).as_str().into());
    let message = Message::of(&long, WebhookFormat::Ntfy, &with_page());
    assert!(message.body.len() <= 4096);
    assert_eq!(message.headers[1], ("x-click", long.row.url.unwrap().into_string()));
}

#[tokio::test]
async fn a_test_notice_follows_no_redirect_and_its_error_hides_the_url() {
    let server = MockServer::start().await;
    let redirect = ResponseTemplate::new(307).insert_header("location", "/open").set_body_string("/private moved");
    Mock::given(path("/private")).respond_with(redirect).mount(&server).await;
    Mock::given(path("/open")).respond_with(ResponseTemplate::new(204)).expect(1).mount(&server).await;
    let webhook = |route| Webhook { url: format!("{}/{route}", server.uri()), ..Webhook::default() };

    let error = send_test_notice(&Settings::default(), &webhook("private")).await.unwrap_err();
    assert_eq!(error, "the receiver answered HTTP 307, and redirects are not followed");
    send_test_notice(&Settings::default(), &webhook("open")).await.unwrap();
}
