//! The requests that `/docs` offers for pasting, made from the spec's examples.

use serde_json::Value;

use super::app::TestApp;
use super::http::Pending;
use crate::api;

#[derive(Debug)]
pub struct Example {
    pub method: String,
    /// With its query string.
    pub path: String,
    pub body: String,
    /// `None` for a route that takes no token.
    pub scope: Option<String>,
}

impl Example {
    /// In the order in which the spec lists them.
    pub fn all() -> Vec<Self> {
        let mut examples = Vec::new();
        for (pattern, operations) in api::spec()["paths"].as_object().unwrap() {
            for (method, operation) in operations.as_object().unwrap() {
                for body in bodies(operation) {
                    let scope = operation["x-scope"].as_str().map(String::from);
                    examples.push(Self { method: method.to_uppercase(), path: path(pattern, operation), body, scope });
                }
            }
        }
        examples
    }

    /// Puts in a summary's id, which only the service can know, as a reader of `/docs` would.
    pub async fn completed(mut self, app: &TestApp) -> Self {
        if self.path.contains("SUMMARY_ID") {
            let summaries = app.get("/v1/summaries?conversation_id=c1").await;
            self.path = self.path.replace("SUMMARY_ID", summaries["items"][0]["id"].as_str().unwrap());
        }
        self
    }

    pub fn request(&self, app: &TestApp) -> Pending {
        app.request(&self.method, &self.path).body(self.body.clone())
    }

    pub fn is_endless(&self) -> bool {
        self.path.starts_with("/v1/stream")
    }
}

fn text(example: &Value) -> String {
    example.as_str().map_or_else(|| example.to_string(), String::from)
}

fn path(pattern: &str, operation: &Value) -> String {
    let mut path = pattern.to_owned();
    let mut query = form_urlencoded::Serializer::new(String::new());
    for parameter in operation["parameters"].as_array().into_iter().flatten() {
        let Some(example) = parameter.get("example").map(text) else { continue };
        let name = parameter["name"].as_str().unwrap();
        if parameter["in"] == "path" {
            path = path.replace(&format!("{{{name}}}"), &example);
        } else if parameter["in"] == "query" {
            query.append_pair(name, &example);
        }
    }
    assert!(!path.contains('{'), "{pattern} needs an example for each part of its path");
    format!("{path}?{}", query.finish())
}

fn bodies(operation: &Value) -> Vec<String> {
    let Some(content) = operation["requestBody"]["content"].as_object() else { return vec![String::new()] };
    let media = content.values().next().unwrap();
    if let Some(examples) = media["examples"].as_object() {
        return examples.values().map(|example| text(&example["value"])).collect();
    }
    vec![text(media.get("example").unwrap_or_else(|| panic!("{} needs an example body", operation["operationId"])))]
}
