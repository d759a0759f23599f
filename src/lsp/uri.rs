//! `file:` URIs and paths.

use std::path::{Path, PathBuf};

use gen_lsp_types::Uri;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

/// What is not a file, such as a buffer that was never saved, gets a path where no file is.
pub fn to_path(Uri(uri): &Uri) -> PathBuf {
    let Some(rest) = uri.strip_prefix("file:") else {
        return format!("/<unsaved>/{}", utf8_percent_encode(uri, NON_ALPHANUMERIC)).into();
    };
    let local = ["//localhost", "//"].iter().find_map(|host| rest.strip_prefix(host).filter(|it| it.starts_with('/')));
    let path = percent_decode_str(local.unwrap_or(rest)).decode_utf8_lossy();
    let has_drive = cfg!(windows) && path.as_bytes().get(2) == Some(&b':');
    path[usize::from(has_drive)..].into()
}

pub fn of_path(path: &Path) -> Uri {
    let mut path = path.to_string_lossy().into_owned();
    if cfg!(windows) {
        path = format!("/{}", path.trim_start_matches(r"\\?\").replace('\\', "/"));
    }
    Uri(format!("file://{}", utf8_percent_encode(&path, ESCAPED)))
}
