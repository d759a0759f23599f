//! Requests for pages as visits, and how often each page follows another, in bounded memory.
//!
//! Requests wait in a buffer. When it is full it is sorted by time, and the older half goes on to the open visits, of which
//! each client has at most one. Only a visit's last page is kept.

use std::hash::Hasher;

use cranelift_entity::EntityRef;
use fnv::FnvHasher;
use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};

/// A request is put in its place unless more than so many later ones were logged before it.
const SORTED_AMONG: usize = 1 << 17;
pub const MOST_OPEN_VISITS: usize = 500_000;
pub const MOST_PAGES: usize = 50_000;
pub const MOST_LINKS: usize = 250_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Page(u32);
cranelift_entity::entity_impl!(Page);

impl Page {
    /// Before a visit, and after it.
    pub const OUTSIDE: Self = Self(0);
    /// Stands for whatever there is no room for.
    const OTHER: Self = Self(1);
}

#[derive(Clone, Copy)]
struct Hit {
    time: i64,
    client: u64,
    page: Page,
}

pub struct Visits {
    /// A visit ends after so many seconds without a request.
    idle: u64,
    pages: IndexSet<Box<[u8]>, FxBuildHasher>,
    waiting: Vec<Hit>,
    /// The latest request of each visit, by client.
    open: FxHashMap<u64, Hit>,
    pub links: FxHashMap<(Page, Page), u64>,
    pub count: u64,
    /// Requests that were logged too late to be put in their place in their visit.
    pub late: u64,
    /// Requests that count for [`Page::OTHER`], and visits that were ended for lack of room.
    pub lumped: u64,
    pub cut_short: u64,
}

impl Visits {
    pub fn new(idle: u64) -> Self {
        let pages = ["Outside", "Other"].into_iter().map(|name| name.as_bytes().into()).collect();
        let (waiting, open, links) = Default::default();
        Self { idle, pages, waiting, open, links, count: 0, late: 0, lumped: 0, cut_short: 0 }
    }

    pub fn name(&self, page: Page) -> &[u8] {
        &self.pages[page.index()]
    }

    pub fn add(&mut self, time: i64, client: &[u8], page: &[u8]) {
        let known = self.pages.get_index_of(page);
        let page = known.or_else(|| (self.pages.len() < MOST_PAGES).then(|| self.pages.insert_full(page.into()).0));
        let mut hasher = FnvHasher::default();
        hasher.write(client);
        self.waiting.push(Hit { time, client: hasher.finish(), page: page.map_or(Page::OTHER, Page::new) });
        if self.waiting.len() == 2 * SORTED_AMONG {
            self.release(SORTED_AMONG);
        }
    }

    /// Ends every visit.
    pub fn finish(&mut self) {
        self.release(self.waiting.len());
        self.close(|_| true);
    }

    fn release(&mut self, count: usize) {
        let mut waiting = std::mem::take(&mut self.waiting);
        waiting.sort_by_key(|hit| hit.time);
        let (now, idle) = (waiting[..count].last().map_or(0, |hit| hit.time), self.idle);
        waiting.drain(..count).for_each(|hit| self.follow(hit));
        self.waiting = waiting;
        self.close(|last| last.time.abs_diff(now) > idle);
        if self.open.len() > MOST_OPEN_VISITS {
            let mut ages = self.open.values().map(|last| (last.time, last.client)).collect_vec();
            let middle = *ages.select_nth_unstable(MOST_OPEN_VISITS / 2).1;
            self.cut_short += self.close(|last| (last.time, last.client) < middle);
        }
    }

    fn follow(&mut self, mut hit: Hit) {
        let from = match self.open.get(&hit.client).copied() {
            Some(last) if last.time.abs_diff(hit.time) <= self.idle => {
                self.late += u64::from(hit.time < last.time);
                last.page
            }
            ended => {
                ended.into_iter().for_each(|last| *self.links.entry((last.page, Page::OUTSIDE)).or_default() += 1);
                self.count += 1;
                Page::OUTSIDE
            }
        };
        // Links from and to the two pages that stand for none are as few as the pages, and always have room.
        let is_bounded = from == Page::OUTSIDE || from == Page::OTHER;
        if self.links.len() >= MOST_LINKS && !is_bounded && !self.links.contains_key(&(from, hit.page)) {
            hit.page = Page::OTHER;
        }
        self.lumped += u64::from(hit.page == Page::OTHER);
        *self.links.entry((from, hit.page)).or_default() += 1;
        self.open.insert(hit.client, hit);
    }

    /// Ends some visits, and says how many.
    fn close(&mut self, is_over: impl Fn(&Hit) -> bool) -> u64 {
        let ended = self.open.extract_if(|_, last| is_over(last));
        ended.map(|(_, last)| *self.links.entry((last.page, Page::OUTSIDE)).or_default() += 1).count() as u64
    }
}
