//! Starts and stops the service.
