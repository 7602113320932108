//! Files on Windows.
#![expect(unsafe_code, reason = "the standard library cannot give a new file an access list")]

use std::ffi::{OsStr, c_void};
use std::fs::{File, OpenOptions};
use std::io::{self, ErrorKind, Seek, SeekFrom, Write};
use std::os::windows::ffi::OsStrExt;
use std::os::windows::fs::{FileExt, OpenOptionsExt};
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::path::Path;
use std::ptr::null_mut;

use windows_sys::Win32::Foundation::{
    ERROR_INVALID_FUNCTION, ERROR_NOT_SUPPORTED, GENERIC_READ, GENERIC_WRITE, INVALID_HANDLE_VALUE,
    LocalFree,
};
use windows_sys::Win32::Security::Authorization::{
    ConvertSidToStringSidW, ConvertStringSecurityDescriptorToSecurityDescriptorW, SDDL_REVISION_1,
};
use windows_sys::Win32::Security::{
    GetTokenInformation, SECURITY_ATTRIBUTES, TOKEN_QUERY, TOKEN_USER, TokenUser,
};
use windows_sys::Win32::Storage::FileSystem::{
    CREATE_NEW, CreateDirectoryW, CreateFileW, FILE_ATTRIBUTE_NORMAL, FILE_FLAG_BACKUP_SEMANTICS,
    FILE_SHARE_DELETE, FILE_SHARE_READ, FILE_SHARE_WRITE,
};
use windows_sys::Win32::System::Threading::{GetCurrentProcess, OpenProcessToken};

use crate::Access;

/// Makes a file that only this user and administrators can read. It must not exist.
pub fn create_private_file(path: &Path) -> io::Result<File> {
    create(path, &private_access_list("")?, |path, security| {
        let access = GENERIC_READ | GENERIC_WRITE;
        let sharing = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
        let flags = FILE_ATTRIBUTE_NORMAL;
        // SAFETY: the path ends in a zero, and both it and `security` outlive the call.
        let handle = unsafe {
            CreateFileW(path.as_ptr(), access, sharing, security, CREATE_NEW, flags, null_mut())
        };
        check(handle != INVALID_HANDLE_VALUE)?;
        // SAFETY: the handle is open, and nothing else owns it.
        Ok(unsafe { File::from_raw_handle(handle) })
    })
}

/// Makes a folder that only this user and administrators can read. It must not exist.
pub fn create_private_dir(path: &Path) -> io::Result<()> {
    // The flags pass the list on to the files and folders that other code makes inside.
    create_dir(path, &private_access_list("OICI")?)
}

pub(super) fn open(path: &Path, access: Access) -> io::Result<File> {
    match OpenOptions::new().read(true).write(access != Access::Read).open(path) {
        Err(error) if error.kind() != ErrorKind::NotFound => Err(error),
        // Windows does not tell a missing folder from a file in its place.
        Err(_) if path.parent().is_some_and(Path::is_file) => Err(ErrorKind::NotADirectory.into()),
        Err(_) if access == Access::Create => match create_private_file(path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => open(path, Access::Write),
            created => created,
        },
        opened => opened,
    }
}

/// Flushing a folder stores its entries: see "Server Requests Flushing Cached Data" in MS-FSA.
pub(super) fn sync_dir(path: &Path) -> io::Result<()> {
    let dir = OpenOptions::new().write(true).custom_flags(FILE_FLAG_BACKUP_SEMANTICS).open(path)?;
    dir.sync_all().or_else(|error| match error.raw_os_error().map(i32::cast_unsigned) {
        // Some drives that are not NTFS have no such call.
        Some(ERROR_INVALID_FUNCTION | ERROR_NOT_SUPPORTED) => Ok(()),
        _ => Err(error),
    })
}

pub(super) fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
    file.seek_read(buffer, offset)
}

pub(super) fn write_all_at(mut file: &File, bytes: &[u8], offset: u64) -> io::Result<()> {
    file.seek(SeekFrom::Start(offset))?;
    file.write_all(bytes)
}

/// In Windows' SDDL notation: inherit nothing, and allow this user, the system and administrators.
/// It names the user and not the owner, since administrators own what an elevated process makes.
fn private_access_list(flags: &str) -> io::Result<String> {
    let entries = [&user_id()?, "SY", "BA"].map(|who| format!("(A;{flags};FA;;;{who})"));
    Ok(format!("D:P{}", entries.concat()))
}

fn create_dir(path: &Path, access_list: &str) -> io::Result<()> {
    create(path, access_list, |path, security| {
        // SAFETY: the path ends in a zero, and both it and `security` outlive the call.
        check(unsafe { CreateDirectoryW(path.as_ptr(), security) } != 0)
    })
}

/// Calls `make` with a path and an access list in the forms that Windows takes.
fn create<T>(
    path: &Path,
    access_list: &str,
    make: impl FnOnce(&[u16], &SECURITY_ATTRIBUTES) -> io::Result<T>,
) -> io::Result<T> {
    let path = std::path::absolute(path)?;
    let (folder, name) = path.parent().zip(path.file_name()).ok_or(ErrorKind::AlreadyExists)?;
    // A canonical path has the prefix that lifts the limit of 260 characters. Some RAM disks have none.
    let path =
        wide(folder.canonicalize().unwrap_or_else(|_| folder.into()).join(name).as_os_str())?;
    let (text, mut descriptor) = (wide(access_list.as_ref())?, Allocation(null_mut()));
    // SAFETY: the text ends in a zero, and the size may be left out.
    let parsed = unsafe {
        ConvertStringSecurityDescriptorToSecurityDescriptorW(
            text.as_ptr(),
            SDDL_REVISION_1,
            &mut descriptor.0,
            null_mut(),
        )
    };
    check(parsed != 0)?;
    let security = SECURITY_ATTRIBUTES {
        nLength: size_of::<SECURITY_ATTRIBUTES>() as u32,
        lpSecurityDescriptor: descriptor.0,
        bInheritHandle: 0,
    };
    make(&path, &security)
}

/// The security identifier of the user that this process runs as, such as `S-1-5-21-…`.
fn user_id() -> io::Result<String> {
    let mut token = null_mut();
    // SAFETY: a process's handle to itself is always valid.
    check(unsafe { OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &mut token) } != 0)?;
    // SAFETY: the handle is open, and nothing else owns it.
    let token = unsafe { OwnedHandle::from_raw_handle(token) };

    // Aligned for a `TOKEN_USER`, with room after it for the longest identifier, of 68 bytes.
    let mut buffer = [0_usize; 32];
    let (size, mut used) = (size_of_val(&buffer) as u32, 0);
    let user = buffer.as_mut_ptr().cast::<TOKEN_USER>();
    // SAFETY: the buffer is as long as `size` says.
    let filled = unsafe {
        GetTokenInformation(token.as_raw_handle(), TokenUser, user.cast(), size, &mut used)
    };
    check(filled != 0)?;
    let mut text = null_mut();
    // SAFETY: the call above filled in the buffer, which also holds what `Sid` points to.
    check(unsafe { ConvertSidToStringSidW((*user).User.Sid, &mut text) } != 0)?;
    // SAFETY: Windows allocated the text for us, and it ends in a zero.
    Ok(unsafe { take_text(text) })
}

/// Copies and frees a text. It must be from `LocalAlloc`, and end in a zero.
unsafe fn take_text(text: *mut u16) -> String {
    let _allocation = Allocation(text.cast());
    // SAFETY: nothing is read past the zero.
    let units = (0..).map(|at| unsafe { *text.add(at) }).take_while(|&unit| unit != 0);
    String::from_utf16_lossy(&units.collect::<Vec<_>>())
}

/// Memory that Windows allocated for us, or null.
struct Allocation(*mut c_void);

impl Drop for Allocation {
    fn drop(&mut self) {
        // SAFETY: nothing else frees it, and null is allowed.
        unsafe { LocalFree(self.0) };
    }
}

fn wide(text: &OsStr) -> io::Result<Vec<u16>> {
    if text.encode_wide().any(|unit| unit == 0) {
        return Err(io::Error::new(ErrorKind::InvalidInput, "the path has a NUL character"));
    }
    Ok(text.encode_wide().chain([0]).collect())
}

fn check(succeeded: bool) -> io::Result<()> {
    if succeeded { Ok(()) } else { Err(io::Error::last_os_error()) }
}

#[cfg(test)]
mod tests {
    use windows_sys::Win32::Security::Authorization::ConvertSecurityDescriptorToStringSecurityDescriptorW as describe;
    use windows_sys::Win32::Security::{DACL_SECURITY_INFORMATION as LIST, GetFileSecurityW};

    use super::*;

    fn lets_everyone_in(path: &Path) -> bool {
        let path = wide(path.as_os_str()).unwrap();
        let (mut buffer, mut used, mut text) = ([0_u64; 512], 0, null_mut());
        let descriptor = buffer.as_mut_ptr().cast();
        // SAFETY: the buffer has 4,096 bytes, and each call is checked before its result is used.
        let list = unsafe {
            check(GetFileSecurityW(path.as_ptr(), LIST, descriptor, 4096, &mut used) != 0).unwrap();
            check(describe(descriptor, SDDL_REVISION_1, LIST, &mut text, null_mut()) != 0).unwrap();
            take_text(text)
        };
        list.contains(";WD)")
    }

    #[test]
    fn files_and_folders_are_private_in_a_folder_that_everyone_may_read() {
        let temporary = tempfile::tempdir().unwrap();
        let shared = temporary.path().join("shared");
        create_dir(&shared, "D:P(A;OICI;FA;;;WD)").unwrap();
        File::create(shared.join("ordinary")).unwrap();
        open(&shared.join("file"), Access::Create).unwrap();
        create_private_dir(&shared.join("folder")).unwrap();

        assert!(lets_everyone_in(&shared.join("ordinary")));
        assert!(!lets_everyone_in(&shared.join("file")));
        assert!(!lets_everyone_in(&shared.join("folder")));
    }
}
