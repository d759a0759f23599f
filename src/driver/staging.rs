//! Replacing files whole or not at all: new contents go to a temporary file beside each, which then takes its name.
//!
//! A process that is killed leaves its temporary files, so the next one to write in that folder removes them. It knows
//! that they are nobody's because every writer holds a shared lock on the folder, which ends with its process.

use std::fs::{self, File, TryLockError};
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::Disk;
use crate::source::Files;

const PREFIX: &str = ".splc-";
const MOST_LINKS: usize = 40;

/// New contents for some files. Dropping it leaves them all as they were.
#[derive(Default)]
pub struct Staging {
    /// Each with the file that it replaces. They are closed, since there may be more than a process can keep open.
    changes: Vec<(Temporary, PathBuf)>,
    /// Dropped after the temporary files. Some systems cannot lock a folder.
    locks: FxHashMap<PathBuf, Option<File>>,
}

impl Staging {
    /// Writes a file's new contents in full. A pipe or a device has no old ones, and gets them at once.
    pub fn add(&mut self, path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
        let old = fs::metadata(path).ok();
        // A stream may lead to a file, which has other output too.
        match path.to_str() {
            Some("/dev/stdout" | "/dev/fd/1") => return write(&mut io::stdout()),
            Some("/dev/stderr" | "/dev/fd/2") => return write(&mut io::stderr()),
            _ if path.starts_with("/dev/fd") || old.as_ref().is_some_and(|old| !old.is_file()) => {
                return write(&mut File::options().append(true).open(path)?);
            }
            _ => {}
        }
        // A link may lead to a file that is not there yet.
        let targets =
            std::iter::successors(Some(path.to_owned()), |it| Some(it.parent()?.join(fs::read_link(it).ok()?)));
        let path = Disk.identity(&targets.take(MOST_LINKS).last().unwrap_or_default());
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        self.locks.entry(folder.to_owned()).or_insert_with(|| enter(folder));
        let (temporary, mut file) = Temporary::create(folder)?;
        old.iter().try_for_each(|old| file.set_permissions(old.permissions()))?;
        write(&mut file)?;
        let is_same = old.is_some_and(|old| file.metadata().is_ok_and(|new| new.len() == old.len()))
            && holds(&path, |out| io::copy(&mut File::open(&temporary.0)?, out).map(drop)).unwrap_or(false);
        if !is_same {
            // Some file systems say only now that the disk is full.
            file.sync_data()?;
            self.changes.push((temporary, path));
        }
        Ok(())
    }

    /// Puts the contents in place, but for those that their files have already. An error comes with its file.
    pub fn commit(self) -> Result<(), (PathBuf, io::Error)> {
        self.changes.iter().try_for_each(|(new, path)| fs::rename(&new.0, path).map_err(|error| (path.clone(), error)))
    }
}

/// Removes what killed writers have left in a folder, and gives the lock that keeps others from removing ours.
fn enter(folder: &Path) -> Option<File> {
    const TRIES: usize = 20;
    let lock = File::open(folder).ok()?;
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let left = entries.filter(|entry| entry.file_name().to_str().is_some_and(Temporary::is_name)).collect_vec();
    // They were listed first, so if nobody writes now, their writers have gone.
    if !left.is_empty() && lock.try_lock().is_ok() {
        _ = lock.unlock();
        left.iter().for_each(|entry| _ = fs::remove_file(entry.path()));
    }
    // Another splc holds the whole lock for a moment, but `flock DIR splc ...` does until we end.
    for _ in 0..TRIES {
        let Err(TryLockError::WouldBlock) = lock.try_lock_shared() else { break };
        std::thread::sleep(Duration::from_millis(5));
    }
    Some(lock)
}

/// A file that goes when this is dropped, unless it has been moved.
struct Temporary(PathBuf);

impl Temporary {
    fn create(folder: &Path) -> io::Result<(Self, File)> {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        loop {
            let path = folder.join(format!("{PREFIX}{}-{}", std::process::id(), NEXT.fetch_add(1, Ordering::Relaxed)));
            match File::create_new(&path) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                file => return file.map(|file| (Self(path), file)),
            }
        }
    }

    fn is_name(name: &str) -> bool {
        let numbers = name.strip_prefix(PREFIX).and_then(|numbers| numbers.split_once('-'));
        numbers.is_some_and(|(process, count)| process.parse::<u32>().is_ok() && count.parse::<u64>().is_ok())
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        _ = fs::remove_file(&self.0);
    }
}

/// Whether a file has just the bytes that `write` gives.
pub fn holds(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<bool> {
    let mut comparison = Comparison { rest: BufReader::with_capacity(1 << 16, File::open(path)?), is_same: true };
    write(&mut comparison)?;
    Ok(comparison.is_same && comparison.rest.fill_buf()?.is_empty())
}

struct Comparison {
    rest: BufReader<File>,
    is_same: bool,
}

impl Write for Comparison {
    fn write(&mut self, ours: &[u8]) -> io::Result<usize> {
        if self.is_same && !ours.is_empty() {
            let theirs = self.rest.fill_buf()?;
            let length = theirs.len().min(ours.len());
            self.is_same = length > 0 && theirs[..length] == ours[..length];
            self.rest.consume(length);
            if self.is_same {
                return Ok(length);
            }
        }
        Ok(ours.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
