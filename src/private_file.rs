//! Every file that the program leaves is made here: for its owner only, and never over another.

use std::{
    fs::{File, OpenOptions, Permissions},
    io,
    os::unix::fs::{OpenOptionsExt, PermissionsExt},
    path::Path,
};

pub const OWNER_ONLY: u32 = 0o600;

/// Any other `mode` is what the user has asked for, so the umask does not narrow it.
pub fn create(path: &Path, mode: u32) -> io::Result<File> {
    let file =
        OpenOptions::new().append(true).create_new(true).mode(OWNER_ONLY).open(path).map_err(|error| {
            match error.kind() {
                io::ErrorKind::AlreadyExists => {
                    io::Error::new(error.kind(), format!("{} exists, and is never overwritten", path.display()))
                }
                _ => error,
            }
        })?;
    if mode != OWNER_ONLY {
        file.set_permissions(Permissions::from_mode(mode))?;
    }
    Ok(file)
}
