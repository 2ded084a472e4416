//! Fingerprints of text.

use sha2::{Digest, Sha256};

/// A 64-bit fingerprint. Stored documents hold these, so the function can never change.
pub fn digest(parts: &[&str]) -> u64 {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update((part.len() as u64).to_le_bytes());
        hasher.update(part);
    }
    let mut first_bytes = [0; 8];
    first_bytes.copy_from_slice(&hasher.finalize()[..8]);
    u64::from_be_bytes(first_bytes)
}
