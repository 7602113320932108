//! Opening a folder as a store, and making one.

use std::io;
use std::path::Path;
use std::sync::Arc;

use super::{Folder, WAIT};
use crate::cipher::Cipher;
use crate::error::At;
use crate::fs::{Access, if_present};
use crate::vault::Vault;
use crate::{Backend, Error, Identity, Options, PartitionId, Result, segment};

const FORMAT: &str = "FORMAT";

/// Made first and renamed to FORMAT last, so it marks a folder as a store in the making.
const NEW_FORMAT: &str = "FORMAT.new";

/// Marks a copy that is not finished.
pub(super) const INCOMPLETE: &str = "INCOMPLETE";

/// What a system may put in a folder that its owner thinks of as empty.
const IGNORED_FILES: [&str; 4] = ["lost+found", ".DS_Store", "Thumbs.db", ".gitkeep"];

/// Opens the store in a folder.
///
/// A missing store is made if `options.create` is set, and is `Gone` otherwise. A folder that
/// holds something else is `Invalid`, and a later release's is `NewerFormat`; both stay untouched.
pub fn open(path: &Path, options: Options) -> Result<Arc<dyn Backend>> {
    // A later change of working directory must not move the store.
    let root = std::path::absolute(path)
        .map_err(|_| Error::Invalid("the store's path is empty".into()))?;
    let fs = Arc::clone(&options.fs);
    let identity = match read_format(&root, &options)? {
        Some(_) if options.copy_of.is_some() => return Err(already_a_store(&root)),
        Some(identity) => identity,
        None => create(&root, &options)?,
    };
    let vault = Vault::open(identity, &options)?;
    let incomplete = root.join(INCOMPLETE);
    if options.copy_of.is_none() && fs.size(&incomplete).at(&incomplete)?.is_some() {
        let root = root.display();
        return Err(Error::Invalid(format!(
            "{root} is a backup or restore that did not finish; remove it and run that again"
        )));
    }
    if !options.read_only {
        // The process that made the store may have died before syncing its folder.
        fs.sync_dir(&root).at(&root)?;
    }
    Ok(Arc::new(Folder::new(root, vault, options)))
}

fn already_a_store(root: &Path) -> Error {
    Error::Invalid(format!("{} already holds a store; copy into a new folder", root.display()))
}

fn read_format(root: &Path, options: &Options) -> Result<Option<Identity>> {
    let path = root.join(FORMAT);
    match options.fs.read_start(&path, 4096) {
        Err(error)
            if matches!(
                error.kind(),
                io::ErrorKind::NotADirectory | io::ErrorKind::IsADirectory
            ) =>
        {
            Err(Error::Invalid(format!("{} is not a mnemolog store's folder", root.display())))
        }
        other => other
            .at(&path)?
            .map(|bytes| Identity::parse(&bytes, &path.display().to_string()))
            .transpose(),
    }
}

fn create(root: &Path, options: &Options) -> Result<Identity> {
    let fs = &*options.fs;
    let (format, new_format) = (root.join(FORMAT), root.join(NEW_FORMAT));
    let raced = |identity| {
        if options.copy_of.is_some() { Err(already_a_store(root)) } else { Ok(identity) }
    };
    let names = if_present(fs.list(root)).at(root)?.unwrap_or_default();
    if names.iter().any(|name| !IGNORED_FILES.contains(&name.as_str()))
        && fs.size(&new_format).at(&new_format)?.is_none()
    {
        let foreign = || {
            Error::Invalid(format!(
                "{} is not a mnemolog store, and is not empty; choose another folder",
                root.display()
            ))
        };
        return read_format(root, options)?.ok_or_else(foreign).and_then(raced);
    }
    if !options.create || options.read_only {
        return Err(Error::Gone);
    }

    // First, so that a wrong master key leaves nothing behind.
    let vault = Vault::open(Vault::new_identity(options)?, options)?;
    let folder = Folder::new(root.into(), vault, options.clone());
    fs.create_dirs(root).at(root)?;
    fs.open(&new_format, Access::Create).and_then(|_| fs.sync_dir(root)).at(&new_format)?;

    let _guard = folder.lock_file("create", WAIT)?;
    if let Some(identity) = read_format(root, options)? {
        fs.remove_file(&new_format).at(&new_format)?;
        return raced(identity);
    }
    for name in ["users", "partitions", "inbox", "erasing", "due"] {
        fs.create_dir(&root.join(name)).at(root)?;
    }
    for partition in [PartitionId::LEDGER, PartitionId::SETTINGS] {
        let (head, bytes) = segment::first(partition, None, &Cipher::Plain, options)?;
        folder.log(partition).write_log(&head, &mut |_| Ok(bytes.clone()))?;
    }
    folder.refill_reserve()?;
    if options.copy_of.is_some() {
        fs.write_synced(&root.join(INCOMPLETE), &[]).and_then(|()| fs.sync_dir(root)).at(root)?;
    }
    fs.write_synced(&new_format, &[folder.vault.identity.encode().as_bytes()]).at(&new_format)?;
    fs.rename(&new_format, &format).at(&format)?;
    Ok(folder.vault.identity)
}
