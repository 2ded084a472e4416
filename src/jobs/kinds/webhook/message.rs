//! A notice in each of the three formats.

use reqwest::Url;
use serde::Serialize;
use serde_json::json;

use super::sentence;
use crate::base::id::{ConversationId, SummaryId, TurnId};
use crate::base::named::Named;
use crate::base::time::Instant;
use crate::config::{Settings, WebhookFormat};
use crate::domain::conversation::Row;
use crate::domain::notice::Notice;
use crate::domain::policy::NoticeKind;
use crate::wire;
use crate::wire::figures::RenderContext;
use crate::wire::time::Time;

/// A longer link is left out, since ntfy turns a message of over 4,096 bytes into an attachment.
const LINK_BYTES_MAX: usize = 2048;
const JSON: &str = "application/json";

pub struct Message {
    pub content_type: &'static str,
    pub headers: Vec<(&'static str, String)>,
    pub body: String,
}

/// The standard format.
#[derive(Serialize)]
struct Envelope<'a> {
    #[serde(rename = "type")]
    kind: &'a str,
    timestamp: Time,
    data: wire::row::Row,
    /// Present only if the notice is about another turn than the row's.
    #[serde(skip_serializing_if = "Option::is_none")]
    turn_id: Option<&'a TurnId>,
    /// Present only if the notice is about another summary than the row's.
    #[serde(skip_serializing_if = "Option::is_none")]
    summary_id: Option<&'a SummaryId>,
}

impl<'a> Envelope<'a> {
    /// The row is rendered as of its cause, so that every attempt sends the same body.
    fn new(kind: &'a str, row: &Row, at: Instant, settings: &Settings) -> Self {
        let context = RenderContext { locale: settings.default_locale(), now: at, reader: None };
        Self { kind, timestamp: Time(at), data: wire::row::Row::of(row, context), turn_id: None, summary_id: None }
    }
}

impl Message {
    pub fn of(notice: &Notice, format: WebhookFormat, settings: &Settings) -> Self {
        let row = &notice.row;
        let sentence = sentence::of(notice, settings.default_locale());
        match format {
            WebhookFormat::Standard => {
                let row_turn_id = row.turn.as_ref().map(|turn| &turn.id);
                let row_summary_id = row.summary.as_ref().map(|summary| &summary.id);
                Self::json(&Envelope {
                    turn_id: notice.turn_id.as_ref().filter(|id| Some(*id) != row_turn_id),
                    summary_id: notice.summary_id.as_ref().filter(|id| Some(*id) != row_summary_id),
                    ..Envelope::new(notice.kind.as_str(), row, notice.at, settings)
                })
            }
            WebhookFormat::Slack => Self::slack(&sentence, link(row, settings), settings),
            WebhookFormat::Ntfy => Self::ntfy(sentence, link(row, settings), ntfy_priority(notice.kind)),
        }
    }

    /// A standard receiver gets the type `test` and an idle row, so that it can parse it like any other.
    pub fn test(format: WebhookFormat, settings: &Settings, now: Instant) -> Self {
        let sentence = settings.default_locale().text("notice.test");
        let page = Url::parse(&settings.public_url).ok();
        match format {
            WebhookFormat::Standard => {
                let row = Row { id: ConversationId::trusted("test"), updated_at: now, ..Row::default() };
                Self::json(&Envelope::new("test", &row, now, settings))
            }
            WebhookFormat::Slack => Self::slack(sentence, page, settings),
            WebhookFormat::Ntfy => Self::ntfy(sentence.into(), page, "default"),
        }
    }

    fn json(body: &impl Serialize) -> Self {
        let body = serde_json::to_string(body).expect("a message has only string keys");
        Self { content_type: JSON, headers: Vec::new(), body }
    }

    fn slack(sentence: &str, link: Option<Url>, settings: &Settings) -> Self {
        let mut text = escape_for_slack(&without_mentions(sentence));
        if let Some(link) = link {
            let target = escape_for_slack(&link.as_str().replace('|', "%7C"));
            text = format!("{text} <{target}|{}>", settings.default_locale().text("notice.open"));
        }
        Self::json(&json!({"text": text, "unfurl_links": false, "unfurl_media": false}))
    }

    /// Users' text goes only into the body. A parsed URL is plain ASCII, so it is safe in a header.
    fn ntfy(sentence: String, link: Option<Url>, priority: &str) -> Self {
        let mut headers = vec![("x-priority", priority.to_owned())];
        let mut body = sentence;
        if let Some(link) = link {
            body = format!("{body}\n{link}");
            headers.push(("x-click", link.into()));
        }
        Self { content_type: "text/plain; charset=utf-8", headers, body }
    }
}

fn ntfy_priority(kind: NoticeKind) -> &'static str {
    match kind {
        NoticeKind::AttentionOpened => "high",
        NoticeKind::AttentionCleared => "low",
        _ => "default",
    }
}

/// The host's own link, else the conversation on the page.
fn link(row: &Row, settings: &Settings) -> Option<Url> {
    let fits = |url: &Url| url.as_str().len() <= LINK_BYTES_MAX;
    let own = row.url.as_deref().and_then(|url| Url::parse(url).ok());
    own.filter(fits).or_else(|| page_link(&row.id, &settings.public_url).filter(fits))
}

fn page_link(id: &ConversationId, public_url: &str) -> Option<Url> {
    let mut url = Url::parse(public_url).ok()?;
    // The page finds its files relative to a path that ends in a slash.
    url.path_segments_mut().ok()?.pop_if_empty().push("");
    url.query_pairs_mut().append_pair("open", id);
    Some(url)
}

/// In Slack, every mention and every named link is written between angle brackets.
fn escape_for_slack(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

/// Mattermost and Discord take Slack's format too, and there a bare `@here` is a mention. A space of no width ends it.
fn without_mentions(text: &str) -> String {
    text.replace('@', "@\u{200b}")
}
