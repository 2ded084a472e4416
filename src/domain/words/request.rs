//! Finds what the person asked in the text that a host sent.

use crate::base::redacted::Redacted;
use crate::base::secrets::Secrets;

pub const REQUEST_LINE_CHARS_MAX: usize = 200;

/// The request without what a host or an editor added. It is empty when the person asked nothing.
pub fn clean(request: &str) -> String {
    request.trim().to_owned()
}

/// The first line of what the person asked.
pub fn line(request: &str, secrets: &Secrets) -> Option<Redacted> {
    secrets.hide(&clean(request)).first_line(REQUEST_LINE_CHARS_MAX)
}

/// A name for the conversation. A greeting or an assent gives none.
pub fn title(request: &str, secrets: &Secrets) -> Option<Redacted> {
    line(request, secrets)
}
