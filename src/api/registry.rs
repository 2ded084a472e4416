//! Collects routes for the router and the spec. It takes only a handler whose first argument is its permission.

use std::sync::Arc;

use axum::handler::Handler;
use utoipa::openapi::extensions::Extensions;
use utoipa::openapi::security::SecurityRequirement;
use utoipa_axum::router::{OpenApiRouter, UtoipaMethodRouter};

use super::extract::{Permission, Permit, need};
use super::state::Api;
use crate::config::Scope;

/// Makes a [`Route`] of a handler that has a `#[utoipa::path]`.
macro_rules! route {
    ($($handler:ident)::+) => {
        $crate::api::registry::Route::new(utoipa_axum::routes!($($handler)::+), $($handler)::+)
    };
}
pub(super) use route;

pub struct Route(UtoipaMethodRouter<Arc<Api>>);

/// What a route asks for, as the spec tells it.
pub enum Requirement {
    Nothing,
    Token(Option<Scope>),
}

/// A handler's arguments, as axum lists them after a marker of its own.
#[diagnostic::on_unimplemented(message = "a handler's first argument must be a `Permit<need::…>` or `need::Nothing`")]
pub trait StatesPermission {
    const REQUIREMENT: Requirement;
}

macro_rules! states_permission {
    ($($argument:ident),*) => {
        impl<Marker, P: Permission, $($argument),*> StatesPermission for (Marker, Permit<P>, $($argument),*) {
            const REQUIREMENT: Requirement = Requirement::Token(P::SCOPE);
        }

        impl<Marker, $($argument),*> StatesPermission for (Marker, need::Nothing, $($argument),*) {
            const REQUIREMENT: Requirement = Requirement::Nothing;
        }
    };
}

states_permission!();
states_permission!(A);
states_permission!(A, B);
states_permission!(A, B, C);
states_permission!(A, B, C, D);
states_permission!(A, B, C, D, E);

impl Route {
    pub fn new<Arguments: StatesPermission>(
        described: UtoipaMethodRouter<Arc<Api>>,
        _handler: impl Handler<Arguments, Arc<Api>>,
    ) -> Self {
        let (schemas, mut paths, router) = described;
        if let Requirement::Token(scope) = Arguments::REQUIREMENT {
            let scope = scope.map(Scope::as_str);
            for item in paths.paths.values_mut() {
                let operations = [&mut item.get, &mut item.put, &mut item.post, &mut item.patch, &mut item.delete];
                for operation in operations.into_iter().flatten() {
                    operation.security = Some(vec![SecurityRequirement::new("bearer", scope)]);
                    operation.extensions = Some(Extensions::from_iter([("x-scope", scope.unwrap_or("any"))]));
                }
            }
        }
        Self((schemas, paths, router))
    }
}

pub fn collect(routes: Vec<Route>) -> OpenApiRouter<Arc<Api>> {
    let mut router = OpenApiRouter::new();
    for Route(route) in routes {
        router = router.routes(route);
    }
    router
}
