//! Streams all that is stored about some conversations. It reads a page only when the one before has been sent, and
//! holds no connection to the database in between.

use std::sync::Arc;

use axum::body::{Body, Bytes};
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use futures_util::{FutureExt, StreamExt, stream};
use tokio::sync::mpsc;

use super::{messages, turns};
use crate::api::budget::Allowance;
use crate::api::extract::{Permit, Query, need};
use crate::api::reply::Result;
use crate::api::state::{Api, State};
use crate::api::tokens::Grant;
use crate::base::id::ConversationId;
use crate::domain::turn::clock;
use crate::domain::words::locale::Locale;
use crate::service::ingest::work_on;
use crate::store::{self, Holder, MessagePosition, Store, SummaryFilter, SummaryPlace, TurnRecord};
use crate::wire::export::{ExportLine, ExportQuery, ExportedHeadline, ExportedMessage, ExportedTurn};
use crate::wire::figures::RenderContext;
use crate::wire::output::write_json;
use crate::wire::page::Language;
use crate::wire::problem::Problem;
use crate::wire::row::Row;
use crate::wire::turn::Turn;

const PAGE_ITEMS: usize = 200;
/// A page is larger only if its one message or turn is.
const PAGE_BYTES: usize = 1 << 20;
/// A summary can list 500 files.
const PAGE_SUMMARIES: usize = 20;
const CHUNK_BYTES: usize = 64 << 10;

enum Subject {
    One(ConversationId),
    AllOf(Holder),
}

struct Exporter {
    api: Arc<Api>,
    grant: Arc<Grant>,
    locale: &'static Locale,
    unsent: Vec<u8>,
    chunks: mpsc::Sender<Bytes>,
}

/// Export data
///
/// For exactly one of `user_id`, `project_id` and `conversation_id`: each row, followed by its turns with their replies
/// and headlines, its messages and its summaries. If the export fails, the reply is broken off and never ends normally.
#[utoipa::path(
    get, path = "/v1/export", tag = "Data", params(ExportQuery, Language),
    responses((status = 200, description = "One JSON object a line.", body = ExportLine, content_type = "application/x-ndjson"))
)]
pub async fn export(permit: Permit<need::Read>, api: State, query: Query<ExportQuery>) -> Result<Response> {
    let subject = match (query.own.user_id, query.own.project_id, query.own.conversation_id) {
        (Some(user_id), None, None) => Subject::AllOf(Holder::User(user_id)),
        (None, Some(project_id), None) => Subject::AllOf(Holder::Project(project_id)),
        (None, None, Some(conversation_id)) => {
            api.visible_owner(&conversation_id, permit.reach()).await?;
            Subject::One(conversation_id)
        }
        _ => {
            return Err(Problem::bad_parameter(
                "exactly one of user_id, project_id and conversation_id",
                "is required",
            ));
        }
    };
    let (chunks, mut received) = mpsc::channel(1);
    let exporter = Exporter { api: api.0, grant: permit.grant, locale: query.locale, unsent: Vec::new(), chunks };
    // The body drives the exporter, so a client that hangs up ends it.
    let failure = exporter.run(subject).into_stream().filter_map(async |outcome| {
        let error = outcome.err()?;
        tracing::error!(%error, "an export was broken off");
        Some(Err(error))
    });
    let body = stream::select(stream::poll_fn(move |context| received.poll_recv(context)).map(Ok), failure);
    let headers =
        [(CONTENT_TYPE, "application/x-ndjson"), (CONTENT_DISPOSITION, "attachment; filename=\"turnline.ndjson\"")];
    Ok((headers, Body::from_stream(body)).into_response())
}

impl Exporter {
    async fn run(mut self, subject: Subject) -> store::Result<()> {
        match subject {
            Subject::One(id) => self.conversation(&id).await?,
            Subject::AllOf(holder) => {
                let mut after = ConversationId::default();
                loop {
                    let held = self.store().held_by(&holder, &self.grant.reach, &after).await?;
                    let Some(last) = held.last() else { break };
                    after = last.clone();
                    for id in &held {
                        self.conversation(id).await?;
                    }
                }
            }
        }
        self.send_unsent().await;
        Ok(())
    }

    async fn conversation(&mut self, id: &ConversationId) -> store::Result<()> {
        let line = match self.store().row(id, &self.grant.reach).await {
            Ok(Some(row)) => ExportLine::Conversation(Box::new(Row::of(&row, self.context()))),
            // It has been deleted, or has moved out of reach, since the walk found it.
            Ok(None) => return Ok(()),
            Err(store::Error::Other(_)) => ExportLine::Damaged { conversation_id: id.clone() },
            Err(error) => return Err(error),
        };
        self.write(line).await;
        self.turns(id).await?;
        self.messages(id).await?;
        self.summaries(id).await
    }

    async fn turns(&mut self, id: &ConversationId) -> store::Result<()> {
        let mut after = None;
        loop {
            let listed = self.store().turns(id, after.as_ref(), PAGE_ITEMS, PAGE_BYTES).await?;
            let _room = self.room_for(listed.turns.iter().map(|turn| turn.bytes).sum()).await;
            for record in self.store().turn_records(id, listed.turns).await? {
                self.turn(id, record).await?;
            }
            after = listed.next;
            if after.is_none() {
                return Ok(());
            }
        }
    }

    async fn turn(&mut self, id: &ConversationId, record: TurnRecord) -> store::Result<()> {
        let stored = record.stored.clone();
        let marks = self.store().marks(id, &stored).await?;
        let intervals = Some(clock::intervals(&marks).into_iter().map(Into::into).collect());
        let turn = Turn { intervals, ..turns::turn(record, self.context()) };
        let cwd = stored.turn.cwd.as_deref().map(String::from);
        self.write(ExportLine::Turn(Box::new(ExportedTurn { conversation_id: id.clone(), turn, cwd }))).await;
        let mut written = 0;
        loop {
            let headlines = self.store().trail_after(id, &stored, written).await?;
            if headlines.is_empty() {
                return Ok(());
            }
            written += headlines.len();
            for headline in headlines {
                let turn_id = stored.turn.id.clone();
                let line = ExportedHeadline { conversation_id: id.clone(), turn_id, headline: headline.into() };
                self.write(ExportLine::Headline(line)).await;
            }
        }
    }

    async fn messages(&mut self, id: &ConversationId) -> store::Result<()> {
        let mut after = MessagePosition::default();
        loop {
            let span = self.store().message_span(id, after, PAGE_ITEMS, PAGE_BYTES).await?.with_at_least_one();
            if span.bytes == 0 {
                return Ok(());
            }
            let _room = self.room_for(span.bytes).await;
            for stored in self.store().messages(id, &span).await? {
                after = stored.position;
                let message = work_on(span.bytes, || messages::message(stored));
                self.write(ExportLine::Message(ExportedMessage { conversation_id: id.clone(), message })).await;
            }
            if !span.has_more() {
                return Ok(());
            }
        }
    }

    async fn summaries(&mut self, id: &ConversationId) -> store::Result<()> {
        let filter = SummaryFilter { conversation_id: Some(id.clone()), ..SummaryFilter::default() };
        let mut after = None;
        loop {
            let page = self.store().summaries(&filter, &self.grant.reach, after.as_ref(), PAGE_SUMMARIES).await?;
            for summary in page.items {
                after = Some(SummaryPlace { created_at: summary.created_at, id: summary.id.clone() });
                self.write(ExportLine::Summary(Box::new(summary.into()))).await;
            }
            if !page.more {
                return Ok(());
            }
        }
    }

    fn store(&self) -> &Store {
        &self.api.services.store
    }

    fn context(&self) -> RenderContext<'static> {
        RenderContext { locale: self.locale, now: self.api.services.clock.now(), reader: None }
    }

    /// A page counts among the large replies in flight until it has been sent.
    async fn room_for(&self, bytes: usize) -> Allowance {
        self.api.reply_bytes.take(&self.grant.bearer, bytes).await
    }

    async fn write(&mut self, line: ExportLine) {
        let start = self.unsent.len();
        write_json(&mut self.unsent, &line);
        drop(line);
        // A message is stored as it was sent, and may have line breaks between its JSON tokens.
        for byte in &mut self.unsent[start..] {
            if matches!(byte, b'\n' | b'\r') {
                *byte = b' ';
            }
        }
        self.unsent.push(b'\n');
        if self.unsent.len() >= CHUNK_BYTES {
            self.send_unsent().await;
        }
    }

    async fn send_unsent(&mut self) {
        for chunk in std::mem::take(&mut self.unsent).chunks(CHUNK_BYTES) {
            self.chunks.send(Bytes::copy_from_slice(chunk)).await.expect("the body owns both ends of the channel");
        }
    }
}
