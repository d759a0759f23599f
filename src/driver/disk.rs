//! The file system: reading through [`Files`], and writing files whole or not at all.

use std::cell::RefCell;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;

use indexmap::IndexMap;

use crate::source::{Files, MAX_FILE_BYTES};

/// The files of this machine.
pub struct Disk;

impl Files for Disk {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let file = File::open(path)?;
        let mut bytes = Vec::with_capacity((file.metadata()?.len() as usize).min(MAX_FILE_BYTES) + 1);
        file.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    fn open(&self, path: &Path) -> io::Result<Box<dyn Read + '_>> {
        Ok(Box::new(File::open(path)?))
    }

    fn identity(&self, path: &Path) -> PathBuf {
        fs::canonicalize(path).unwrap_or_else(|_| path.to_owned())
    }
}

/// The [`Disk`], with a note of every file that was asked for, which is what a result depends on.
#[derive(Default)]
pub struct Tracked(RefCell<IndexMap<PathBuf, Option<Stamp>>>);

/// When a file was last written, and its length.
type Stamp = (Option<SystemTime>, u64);

fn stamp(path: &Path) -> Option<Stamp> {
    fs::metadata(path).ok().filter(|it| !it.is_dir()).map(|it| (it.modified().ok(), it.len()))
}

impl Tracked {
    /// The stamp is from before the reading, so that an edit during a build counts as a change.
    fn note(&self, path: &Path) {
        self.0.borrow_mut().entry(path.components().collect()).or_insert_with(|| stamp(path));
    }

    /// The files that were there, in the order in which they were first read.
    pub fn inputs(&self) -> Vec<PathBuf> {
        self.0.borrow().iter().filter(|(_, stamp)| stamp.is_some()).map(|(path, _)| path.clone()).collect()
    }

    /// Leaves out the inputs that a build has itself written, as it does when a suite extends its own last version.
    pub fn forget(&self, outputs: &[PathBuf]) {
        let outputs: rustc_hash::FxHashSet<PathBuf> = outputs.iter().map(|path| Disk.identity(path)).collect();
        self.0.borrow_mut().retain(|path, _| !outputs.contains(&Disk.identity(path)));
    }

    /// Whether a file has changed, come or gone since it was read, or since this was last asked.
    pub fn poll(&self) -> bool {
        let mut files = self.0.borrow_mut();
        files.iter_mut().map(|(path, old)| std::mem::replace(old, stamp(path)) != *old).filter(|&it| it).count() > 0
    }
}

impl Files for Tracked {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.note(path);
        Disk.read(path)
    }

    fn open(&self, path: &Path) -> io::Result<Box<dyn Read + '_>> {
        self.note(path);
        Disk.open(path)
    }

    fn identity(&self, path: &Path) -> PathBuf {
        Disk.identity(path)
    }
}

/// A file that goes when this is dropped, unless it has been moved.
struct Temporary(PathBuf);

impl Temporary {
    fn create(folder: &Path) -> io::Result<(Self, File)> {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        loop {
            let path = folder.join(format!(".splc-{}-{}", std::process::id(), NEXT.fetch_add(1, Ordering::Relaxed)));
            match File::create_new(&path) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                file => return file.map(|file| (Self(path), file)),
            }
        }
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        _ = fs::remove_file(&self.0);
    }
}

/// A file's new contents, written beside it. Dropping it leaves the file as it was.
pub struct Staged {
    /// The file itself, behind any link.
    pub path: PathBuf,
    /// Closed, because there may be more of these than a process can keep open. None if the file would not change.
    contents: Option<Temporary>,
}

impl Staged {
    /// Writes the new contents in full.
    pub fn write(path: &Path, write: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>) -> io::Result<Self> {
        let path = Disk.identity(path);
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let (contents, file) = Temporary::create(folder)?;
        if let Ok(old) = fs::metadata(&path) {
            file.set_permissions(old.permissions())?;
        }
        let mut writer = BufWriter::with_capacity(1 << 16, &file);
        write(&mut writer)?;
        writer.flush()?;
        let is_same = fs::metadata(&path).is_ok_and(|old| file.metadata().is_ok_and(|new| new.len() == old.len()))
            && holds(&path, |out| io::copy(&mut File::open(&contents.0)?, out).map(drop)).unwrap_or(false);
        if !is_same {
            file.sync_data()?;
        }
        Ok(Self { path, contents: (!is_same).then_some(contents) })
    }

    /// Puts the contents in place, unless the file has them already.
    pub fn commit(self) -> io::Result<()> {
        self.contents.map_or(Ok(()), |contents| fs::rename(&contents.0, &self.path))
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

/// A name as a file's name. What could leave the folder, or that some system forbids, is percent-encoded.
pub fn file_name(name: &str, extension: &str) -> String {
    let encode = |(at, c): (usize, char)| match c {
        '/' | '\\' | ':' | '*' | '?' | '"' | '<' | '>' | '|' | '%' | '\0'..='\x1f' => format!("%{:02X}", u32::from(c)),
        '.' | '-' if at == 0 => format!("%{:02X}", u32::from(c)),
        _ => c.to_string(),
    };
    format!("{}.{extension}", name.char_indices().map(encode).collect::<String>())
}
