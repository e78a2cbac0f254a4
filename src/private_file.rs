//! Creates every file that the program writes: readable by its owner only, and never overwriting another.

use std::{
    fs::{File, OpenOptions, Permissions},
    io,
    os::unix::fs::{OpenOptionsExt, PermissionsExt},
    path::Path,
};

pub const OWNER_ONLY: u32 = 0o600;

/// A wider `mode` is one that the user has asked for, so the umask does not narrow it.
pub fn create(path: &Path, mode: u32) -> io::Result<File> {
    let file = match OpenOptions::new().append(true).create_new(true).mode(OWNER_ONLY).open(path) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
            return Err(io::Error::new(error.kind(), format!("{} exists, and is never overwritten", path.display())));
        }
        result => result?,
    };
    if mode != OWNER_ONLY {
        file.set_permissions(Permissions::from_mode(mode))?;
    }
    Ok(file)
}
