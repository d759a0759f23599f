//! The file system: reading through [`Files`], and writing files whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use crate::source::{Files, MAX_FILE_BYTES};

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

/// A file's new contents, written beside it. Dropping it leaves the file as it was.
pub struct Staged {
    pub path: PathBuf,
    /// Closed, because there may be more of these than a process can keep open. None if the file would not change.
    contents: Option<TempPath>,
}

impl Staged {
    pub fn write(path: &Path, write: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>) -> io::Result<Self> {
        // Through a link, it is the file behind it that changes.
        let path = Disk.identity(path);
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let contents = tempfile::Builder::new().prefix(".splc-").make_in(folder, |path| File::create_new(path))?;
        if let Ok(old) = fs::metadata(&path) {
            contents.as_file().set_permissions(old.permissions())?;
        }
        let mut writer = BufWriter::with_capacity(1 << 16, contents.as_file());
        write(&mut writer)?;
        writer.flush()?;
        drop(writer);
        if have_same_bytes(contents.path(), &path).unwrap_or(false) {
            return Ok(Self { path, contents: None });
        }
        contents.as_file().sync_data()?;
        Ok(Self { path, contents: Some(contents.into_temp_path()) })
    }

    /// Puts the contents in place, unless the file has them already.
    pub fn commit(self) -> io::Result<()> {
        self.contents.map_or(Ok(()), |contents| Ok(contents.persist(&self.path)?))
    }
}

fn have_same_bytes(new: &Path, old: &Path) -> io::Result<bool> {
    if fs::metadata(new)?.len() != fs::metadata(old)?.len() {
        return Ok(false);
    }
    let (mut new, mut old) = (BufReader::with_capacity(1 << 16, File::open(new)?), File::open(old)?);
    let mut theirs = Vec::new();
    loop {
        let ours = new.fill_buf()?;
        theirs.resize(ours.len(), 0);
        old.read_exact(&mut theirs)?;
        if ours.is_empty() || ours != theirs {
            return Ok(ours.is_empty());
        }
        new.consume(theirs.len());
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
