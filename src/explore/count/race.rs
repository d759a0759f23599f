//! Lets the explicit search and saturation take turns, until one has the answer.
//!
//! Saturation is far the faster on most nets, and hopeless on some or in a bad order. So it tries several orders with
//! a budget that grows each round, and the order that got furthest gets a longer try. The search goes on meanwhile.

use std::cell::LazyCell;

use super::net::Incidence;
use super::order::arrange;
use super::partition::{Partition, coarsen, processes, single_places};
use super::saturation::Saturation;
use super::search::Search;
use super::tally::tally;
use super::walk::sample;
use super::{Count, Limits, Method, Stop};
use crate::logic::Budget;

/// Work is in saturation's units. It does this much before the search starts.
const HEAD_START: usize = 3_000_000;
const FIRST_TRY: usize = 1_500_000;
const GROWTH: usize = 4;
/// One of the search's units takes about as long as so many of saturation's.
const SEARCH_COST: usize = 2;
/// The search does so many of its units for each of saturation's.
const SEARCH_SHARE: usize = 2;
const SEARCH_TURN: usize = 1 << 18;

pub(super) fn run(net: &Incidence, limits: Limits, method: Method, budget: Budget) -> Count {
    let sample = sample(net, net.initial);
    let grouped = arrange(&processes(net, &sample), net);
    let search = Search::new(net, &coarsen(&grouped, &sample));
    let mut race = Race {
        search: Ok(Box::new(search)),
        memory: limits.memory,
        method,
        budget,
        lead: 0,
        most_found: 0,
        next_look: limits.markings_if_unbounded,
    };
    if let Some(place) = sample.unbounded {
        while race.search.as_ref().is_ok_and(|search| search.markings() < limits.markings_if_unbounded) {
            race.advance(limits.markings_if_unbounded.div_ceil(64));
        }
        return Count { stop: Some(Stop::Unbounded(place)), ..race.found() };
    }
    let single = LazyCell::new(|| arrange(&single_places(net), net));
    let order = |candidate: usize| -> Partition {
        let order = if candidate.is_multiple_of(2) { &grouped } else { &*single };
        if candidate < 2 { order.clone() } else { order.iter().rev().cloned().collect() }
    };
    let (mut candidates, mut work) = ([Candidate::default(); 4], FIRST_TRY);
    while !race.is_over() {
        for turn in 0..=candidates.len() {
            if turn == candidates.len() {
                work = work.saturating_mul(GROWTH);
            }
            let can_try = |&at: &usize| candidates[at].work < work && candidates[at].too_little < race.diagram_memory();
            let leader = || (0..candidates.len()).rev().filter(can_try).max_by_key(|&at| candidates[at].found);
            let next = if turn < candidates.len() { Some(turn).filter(can_try) } else { leader() };
            if let Some(at) = next.filter(|_| !race.is_over())
                && let Some(count) = race.saturate(net, &order(at), work, &mut candidates[at])
            {
                return count;
            }
        }
        if candidates.iter().all(|candidate| candidate.too_little >= race.diagram_memory()) {
            if race.search.is_err() {
                break;
            }
            while race.search.is_ok() {
                race.advance(SEARCH_TURN);
            }
        }
    }
    race.found()
}

/// How saturation has fared in one order.
#[derive(Clone, Copy, Default)]
struct Candidate {
    /// The most work, and the most memory, that were not enough.
    work: usize,
    too_little: usize,
    found: u64,
}

struct Race<'a> {
    /// Once it has ended, only its count is kept.
    search: Result<Box<Search<'a>>, Count>,
    memory: usize,
    method: Method,
    budget: Budget<'a>,
    /// The work of saturation that the search has not yet matched.
    lead: usize,
    /// There are at least so many markings.
    most_found: u64,
    /// At how many markings the search next looks for a pump.
    next_look: usize,
}

impl Race<'_> {
    fn is_over(&self) -> bool {
        self.budget.exhausted() || self.search.as_ref().is_err_and(|count| count.stop != Some(Stop::Memory))
    }

    fn diagram_memory(&self) -> usize {
        match self.method {
            Method::Search => 0,
            _ if self.search.is_ok() => self.memory / 4,
            _ => self.memory,
        }
    }

    fn search_memory(&self) -> usize {
        self.memory - self.diagram_memory()
    }

    fn end_search(&mut self, stop: Option<Stop>) {
        if let Ok(search) = &self.search {
            self.search = Err(search.count(stop));
        }
    }

    /// For a search that is known not to finish. It gets a last turn, since it may not have had any.
    fn abandon_search(&mut self, stop: Stop) {
        self.next_look = 0;
        self.advance(SEARCH_TURN);
        if self.search.is_ok() || !self.is_over() {
            self.search = Err(Count { stop: Some(stop), ..self.found() });
        }
    }

    fn advance(&mut self, work: usize) {
        let memory = self.search_memory();
        let Ok(search) = &mut self.search else { return };
        match search.advance(work, memory) {
            Ok(_) if search.is_done() => self.end_search(None),
            Ok(spent) if self.budget.spend(spent * SEARCH_COST) => {}
            Ok(_) => self.end_search(Some(Stop::Work)),
            Err(stop) => self.end_search(Some(stop)),
        }
        if let Ok(search) = &self.search
            && search.markings() >= self.next_look
        {
            self.next_look = search.markings().saturating_mul(GROWTH);
            if let Some(place) = search.unbounded() {
                self.end_search(Some(Stop::Unbounded(place)));
            }
        }
    }

    fn saturate(
        &mut self,
        net: &Incidence,
        order: &Partition,
        most: usize,
        candidate: &mut Candidate,
    ) -> Option<Count> {
        let (mut spent, mut memory) = (0, 0);
        let mut pace = |work: usize| {
            (spent, self.lead) = (spent + work, self.lead + work);
            self.budget.spend(work);
            if self.lead >= HEAD_START && self.method == Method::Both {
                self.lead -= SEARCH_TURN;
                self.advance(SEARCH_TURN * SEARCH_SHARE);
            }
            memory = self.diagram_memory();
            if spent > most || self.is_over() { Err(Stop::Work) } else { Ok(memory) }
        };
        let mut saturation = Saturation::new(net, order, &mut pace);
        let outcome = saturation.reachable().and_then(|reachable| tally(&mut saturation, reachable));
        let stop = match outcome {
            Ok(count) => return Some(count),
            Err(stop) => stop,
        };
        candidate.found = saturation.diagram.largest();
        drop(saturation);
        self.most_found = self.most_found.max(candidate.found);
        match stop {
            Stop::Work => candidate.work = most,
            Stop::Memory => candidate.too_little = memory,
            _ => self.abandon_search(stop),
        }
        if self.most_found > self.search_memory() as u64 / 8 && !self.is_over() {
            self.abandon_search(Stop::Memory);
        }
        None
    }

    /// The search's count, raised to what saturation has shown if it is not whole.
    fn found(&self) -> Count {
        let mut count = self.search.as_ref().map_or_else(Count::clone, |search| search.count(Some(Stop::Work)));
        if count.stop.is_some() {
            count.markings = count.markings.max(self.most_found.into());
            count.firings = count.firings.max(&count.markings - 1_u32);
        }
        if count.stop == Some(Stop::Memory) && self.budget.exhausted() {
            count.stop = Some(Stop::Work);
        }
        count
    }
}
