//! Encryption keys, and the trait of a service that stores them.

use std::str::FromStr;
use std::{fmt, io};

use chacha20poly1305::{AeadInOut, KeyInit, XChaCha20Poly1305};
use zeroize::Zeroizing;

use crate::bytes::from_hex;
use crate::{Error, Failure, Result};

const NONCE: usize = 24;
const TAG: usize = 16;

/// A 256-bit secret. It is never printed, and is wiped from memory when dropped.
#[derive(Clone)]
pub struct Key(Zeroizing<[u8; 32]>);

impl From<[u8; 32]> for Key {
    fn from(bytes: [u8; 32]) -> Self {
        Self(Zeroizing::new(bytes))
    }
}

impl FromStr for Key {
    type Err = io::Error;

    /// Reads 64 hexadecimal digits, as `openssl rand -hex 32` prints them.
    fn from_str(text: &str) -> io::Result<Self> {
        let malformed = || {
            io::Error::new(
                io::ErrorKind::InvalidInput,
                "a key is 64 hexadecimal digits; `openssl rand -hex 32` makes one",
            )
        };
        from_hex(text.trim()).map(Self::from).ok_or_else(malformed)
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Key(..)")
    }
}

impl Key {
    pub(crate) fn bytes(&self) -> &[u8; 32] {
        &self.0
    }

    /// Tells this key from others, and reveals nothing of it.
    pub(crate) fn fingerprint(&self) -> [u8; 32] {
        blake3::derive_key("mnemolog 1 key fingerprint", &*self.0)
    }

    pub(crate) fn naming_key(&self) -> [u8; 32] {
        blake3::derive_key("mnemolog 1 naming key", &*self.0)
    }

    /// Nonce, ciphertext and tag. The nonce is long enough to be drawn at random.
    pub(crate) fn encrypt(
        &self,
        nonce: [u8; NONCE],
        context: &[u8],
        plain: &[u8],
    ) -> Result<Vec<u8>> {
        let mut encrypted = [&nonce[..], plain, &[0; TAG]].concat();
        let (text, tag) = encrypted[NONCE..].split_at_mut(plain.len());
        let made = XChaCha20Poly1305::new((&*self.0).into()).encrypt_inout_detached(
            &nonce.into(),
            context,
            text.into(),
        );
        tag.copy_from_slice(&made.map_err(|_| Error::Invalid("too many bytes to encrypt".into()))?);
        Ok(encrypted)
    }

    pub(crate) fn decrypt(&self, context: &[u8], encrypted: &[u8]) -> Option<Vec<u8>> {
        let (nonce, rest) = encrypted.split_first_chunk::<NONCE>()?;
        let (text, tag) = rest.split_last_chunk::<TAG>()?;
        let mut plain = text.to_vec();
        let cipher = XChaCha20Poly1305::new((&*self.0).into());
        cipher
            .decrypt_inout_detached(nonce.into(), context, plain.as_mut_slice().into(), tag.into())
            .ok()?;
        Some(plain)
    }
}

/// Keeps one key for each user, and one for each store. Implement it to use a key service.
///
/// An id is 32 random hexadecimal digits, and says nothing about a user. An error of kind
/// `InvalidInput` reaches the caller as `Invalid`, and any other as `Unavailable`.
pub trait KeyStore: Send + Sync {
    /// Makes a random key and stores it durably. If the id has a key already, returns that one,
    /// also when two callers race.
    fn create(&self, id: &str) -> io::Result<Key>;

    /// The key with this id, unless it was destroyed or never made.
    fn get(&self, id: &str) -> io::Result<Option<Key>>;

    /// Destroys a key for good, if it exists.
    fn destroy(&self, id: &str) -> io::Result<()>;
}

fn from_key_store(error: io::Error) -> Error {
    match error.downcast::<Error>() {
        Ok(ours) => ours,
        Err(error) if error.kind() == io::ErrorKind::InvalidInput => {
            Error::Invalid(format!("the key store refused: {error}"))
        }
        Err(error) => Error::Unavailable(Failure::new("the key store failed", error)),
    }
}

pub(crate) fn create(store: &dyn KeyStore, id: u128) -> Result<Key> {
    store.create(&format!("{id:032x}")).map_err(from_key_store)
}

pub(crate) fn get(store: &dyn KeyStore, id: u128) -> Result<Option<Key>> {
    store.get(&format!("{id:032x}")).map_err(from_key_store)
}

pub(crate) fn destroy(store: &dyn KeyStore, id: u128) -> Result<()> {
    store.destroy(&format!("{id:032x}")).map_err(from_key_store)
}
