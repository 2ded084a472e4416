//! A session's reports on their way into the fold.

use std::fmt;
use std::sync::Arc;

use super::hook::{Author, Call, Hook, HookEvent};
use super::outlet::Outlet;
use super::report::Report;
use super::session::Session;
use crate::base::id::ConversationId;
use crate::base::redacted::Redacted;
use crate::base::secrets::Secrets;
use crate::base::text;
use crate::base::time::Instant;
use crate::domain::conversation::Conversation;
use crate::domain::fold::{Translate, Translation};
use crate::domain::owner::Owner;
use crate::domain::turn::files::PATH_CHARS_MAX;
use crate::domain::words::request;
use crate::wire::input::fields::NAME_CHARS_MAX;
use crate::wire::input::limits::{
    DESCRIPTION_CHARS_MAX, ERROR_CHARS_MAX, REPLY_CHARS_MAX, TITLE_CHARS_MAX, WAIT_CHARS_MAX,
};

pub struct Delivery {
    conversation_id: ConversationId,
    owner: Owner,
    reports: Vec<Report>,
    secrets: Arc<Secrets>,
}

impl Delivery {
    /// The work that grows with the size of a report is done here, where it holds up no other writer.
    pub fn new(conversation_id: ConversationId, owner: Owner, mut reports: Vec<Report>, secrets: Arc<Secrets>) -> Self {
        for report in &mut reports {
            fit(&mut report.hook, &secrets);
        }
        Self { conversation_id, owner, reports, secrets }
    }
}

impl Translate for Delivery {
    fn claim(&self) -> &Owner {
        &self.owner
    }

    fn translate(&self, stored: Option<&Conversation>, now: Instant) -> Translation {
        let outlet = Outlet::new(&self.conversation_id, &self.owner, stored);
        outlet.translate("hook", |session: &mut Session, outlet| {
            for report in &self.reports {
                session.translate(report, now, &self.secrets, outlet);
            }
        })
    }
}

impl fmt::Debug for Delivery {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.reports.fmt(formatter)
    }
}

/// Brings each text within the bounds that a native event's has, and finds out whether a person wrote a prompt.
fn fit(hook: &mut Hook, secrets: &Secrets) {
    let line = |text: &mut Redacted, chars_max| {
        // Collapsing white space can put a secret together.
        let collapsed = text::collapse(text::head(text.trim_start(), text::READ_CHARS_MAX));
        *text = secrets.hide(&collapsed).cut(chars_max);
    };
    let optional_line = |text: &mut Option<Redacted>, chars_max| {
        if let Some(text) = text {
            line(text, chars_max);
        }
    };
    let fit_call = |call: &mut Call| {
        line(&mut call.name, NAME_CHARS_MAX);
        fit_paths(&mut call.paths);
    };
    if let Some(agent) = &mut hook.agent {
        line(&mut agent.role, NAME_CHARS_MAX);
    }
    fit_paths(hook.cwd.as_mut_slice());
    match &mut hook.event {
        HookEvent::Prompt { text: Some(text), author } if request::clean(text).is_empty() => *author = Author::Machine,
        HookEvent::Title { text } => line(text, TITLE_CHARS_MAX),
        HookEvent::Text { delta: text, .. } | HookEvent::Narration { text } => *text = text.clip(REPLY_CHARS_MAX),
        HookEvent::CallBegins { call, description, wait, .. } => {
            fit_call(call);
            optional_line(description, DESCRIPTION_CHARS_MAX);
            if let Some(wait) = wait {
                optional_line(&mut wait.text, WAIT_CHARS_MAX);
            }
        }
        HookEvent::CallEnds { call, .. } => fit_call(call),
        HookEvent::FilesChanged { paths } => fit_paths(paths),
        HookEvent::Permission { wait, .. } | HookEvent::WaitOpens { wait, .. } => {
            optional_line(&mut wait.text, WAIT_CHARS_MAX);
        }
        HookEvent::Asks { text } => line(text, WAIT_CHARS_MAX),
        HookEvent::Usage(usage) => optional_line(&mut usage.model, NAME_CHARS_MAX),
        HookEvent::Fails { error } | HookEvent::ModelFails { error } => optional_line(error, ERROR_CHARS_MAX),
        _ => {}
    }
}

fn fit_paths(paths: &mut [Redacted]) {
    for path in paths {
        *path = path.clip(PATH_CHARS_MAX);
    }
}
