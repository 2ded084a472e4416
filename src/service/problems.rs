//! What a caller is told when the store or the writer fails.

use axum::http::StatusCode;

use crate::domain::verdict::Refusal;
use crate::store;
use crate::wire::problem::{FieldError, NOTHING_STORED, Problem};
use crate::writer::WriteError;

impl From<store::Error> for Problem {
    fn from(error: store::Error) -> Self {
        let problem = match error {
            store::Error::Other(cause) => return Self::internal(cause),
            store::Error::Full(_) => Self::new(
                StatusCode::INSUFFICIENT_STORAGE,
                "storage_full",
                "the database's disk is full or failing; nothing was stored",
            ),
            _ => Self::new(
                StatusCode::SERVICE_UNAVAILABLE,
                "database_unavailable",
                "the database is unavailable; try again",
            ),
        };
        problem.because(error.to_string())
    }
}

impl From<WriteError> for Problem {
    fn from(error: WriteError) -> Self {
        match error {
            WriteError::Busy => Self::busy("the write queue is full; try again"),
            WriteError::Store(error) => error.into(),
            WriteError::Refused { index, refusal } => match refusal {
                Refusal::OutOfReach(_) | Refusal::ViewerMoves => Self::forbidden(refusal.to_string()),
                Refusal::NotFound(_) => Self::not_found(refusal.to_string()),
                Refusal::BeingRemoved(_) => Self::busy(format!("{refusal}; try again")),
                Refusal::Limit { field, message } => {
                    Self::invalid(vec![FieldError { index, field: field.to_owned(), message }], NOTHING_STORED)
                }
            },
        }
    }
}
