//! One pass of the convergence methods: separate the basis, then prove one transition after another.
//!
//! Each proved transition makes the next cheaper. More tests can be continued instead of restarted, and more is known
//! about every rival, so that shorter identifiers become valid: they need not be harmonised.

use cranelift_entity::EntityRef;
use fastrand::Rng;
use fixedbitset::FixedBitSet;

use super::agenda::{Agenda, Order};
use super::counting::Counting;
use super::cover::Cover;
use super::draft::Draft;
use super::fold::Fold;
use super::identifier::{Probe, identifier};
use super::probe::{Search, Site};
use super::proof::{Evidence, Place, converges, counts_states, settle};
use super::table::{State, Word};
use super::terrain::Terrain;
use super::trie::Tests;

/// The choices that differ from try to try.
#[derive(Clone, Copy, Debug)]
pub struct Style {
    pub words: Per,
    pub order: Order,
    pub width: usize,
    /// The work that a state's identifier may take for each time that it will be used.
    pub allowance: u64,
    /// The share of a debt's cost that is charged to the word that runs it up; later words profit from it too.
    pub debt: f32,
    /// The share of an exit's cost that remains when the test ends in a state with work of its own.
    pub exit: f32,
}

/// How often the words that identify a class are chosen.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Per {
    /// The cheapest for each rival in turn, as in the P method.
    Rival,
    /// One identifier for each state, renewed as more becomes known.
    State,
    /// A search at each class, which uses what the suite has there.
    Class,
}

/// The tests to start from. Continuing one that ends before node number `sealed` counts as a new test.
pub struct Start {
    pub tests: Tests,
    pub sealed: usize,
}

/// A state's identifier. Each word comes with the rivals that it is known to hit.
#[derive(Default)]
struct Plan {
    words: Vec<Word>,
    hits: Vec<FixedBitSet>,
    /// How many transitions were proved when it was made.
    made: Option<usize>,
}

pub struct Builder<'a> {
    terrain: &'a Terrain<'a>,
    style: Style,
    rng: &'a mut Rng,
    draft: Draft<'a>,
    plans: Vec<Plan>,
    /// For each state, how many unproved transitions leave it, and how many more times it must be identified.
    leaving: Vec<u32>,
    uses: Vec<u64>,
    is_extension: bool,
    counting: Option<Counting<'a>>,
}

impl<'a> Builder<'a> {
    pub fn new(terrain: &'a Terrain, cover: &'a Cover, start: Start, style: Style, rng: &'a mut Rng) -> Self {
        let (machine, mut tests) = (&terrain.spec.machine, start.tests);
        let is_extension = tests.nodes() > 1;
        let counting = (!terrain.converges).then(|| Counting::new(terrain.spec, cover, terrain.bound));
        let enough = counting.as_ref().and_then(|counting| counting.closing(&counting.start()));
        for state in machine.states().filter(|state| enough.is_none_or(|clique| clique.contains(state.index()))) {
            tests.add(&cover.word(state));
        }
        // A plan would pay debts for states that the suite need not reach.
        let is_planned = enough.is_none() || style.words == Per::Rival;
        let style = if is_planned { style } else { Style { words: Per::Class, allowance: 0, ..style } };
        let fold = Fold::new(machine, cover, &tests, start.sealed);
        Self {
            terrain,
            style,
            rng,
            draft: Draft::new(tests, fold),
            plans: machine.states().map(|_| Plan::default()).collect(),
            leaving: machine.states().map(|state| machine.row(state).count() as u32).collect(),
            uses: terrain.uses.clone(),
            is_extension,
            counting,
        }
    }

    /// The complete suite, unless it would grow by more than `most`; and the work done.
    pub fn run(mut self, most: u64) -> (Option<Tests>, u64) {
        match self.counting.take() {
            Some(counting) => _ = counts_states(&mut self, &counting, u64::MAX),
            None => self.prove_transitions(most),
        }
        ((self.draft.added <= most).then_some(self.draft.tests), self.draft.fold.work)
    }

    fn prove_transitions(&mut self, most: u64) {
        let (machine, extra_states) = (&self.terrain.spec.machine, self.terrain.extra_states);
        let mut states: Vec<State> = machine.states().collect();
        states.sort_by_key(|state| std::cmp::Reverse(self.uses[state.index()]));
        states.into_iter().for_each(|from| _ = self.identified(Place { from, path: &[] }, None));
        if self.is_extension {
            settle(&mut self.draft.fold, extra_states, u64::MAX);
        }
        for (source, input, reply) in machine.transitions() {
            if self.draft.fold.is_proved(source, input) {
                self.cross_off(source, reply.target);
            }
        }
        let mut agenda = Agenda::new(&self.draft.fold, self.style.order, &self.terrain.dead_ends, self.rng);
        while self.draft.added <= most
            && let Some((source, input)) = agenda.next(&mut self.draft)
        {
            converges(self, source, input, extra_states);
            self.draft.fold.merge(source, input);
            self.draft.fold.work += 60;
            let target = machine.after(source, &[input]);
            agenda.note_proved(source, target);
            self.cross_off(source, target);
        }
    }

    fn cross_off(&mut self, source: State, target: State) {
        self.leaving[source.index()] -= 1;
        if self.terrain.extra_states == 0 {
            self.uses[target.index()] -= 1;
        }
    }

    fn others(&self, state: State) -> Vec<State> {
        self.draft
            .fold
            .machine
            .states()
            .filter(|&other| self.terrain.spec.separation().separable(state, other))
            .collect()
    }

    /// Words for `rivals`, priced for one place, or else for any place where `state` is yet to be identified.
    fn search(&mut self, state: State, place: Option<Place>, rivals: &[State]) -> Vec<Probe> {
        let (terrain, fold) = (self.terrain, &self.draft.fold);
        let origins =
            place.as_ref().map_or(&terrain.origins[state.index()][..], |place| std::slice::from_ref(&place.from));
        let mut exits = terrain.exits(origins, fold.cover);
        for (index, exit) in exits.iter_mut().enumerate() {
            *exit *= if self.leaving[index] > 0 && !terrain.dead_ends[index] { self.style.exit } else { 1.0 };
        }
        let entry = place.map_or(terrain.extra_states + 1, |place| place.path.len()) as f32;
        let uses = self.uses[state.index()].max(1);
        let site = Site {
            fold,
            separation: terrain.spec.separation(),
            logs: &terrain.logs,
            state,
            class: place.and_then(|place| place.class(fold)),
            entry,
            exits: &exits,
            typical: entry + 2.0 + exits.iter().sum::<f32>() / exits.len() as f32,
            debt: self.style.debt * terrain.restart / uses as f32,
        };
        let allowance = if place.is_some() { 0 } else { self.style.allowance.saturating_mul(uses) };
        let work = (exits.len() * (origins.len() + 2)) as u64;
        let mut search = Search { site: &site, rng: self.rng, width: self.style.width, noise: 0.05, work };
        let probes = identifier(&mut search, rivals, &self.plans[state.index()].words, allowance);
        self.draft.fold.work += search.work;
        probes
    }

    /// Shows what each rival does on a word that hits it, where the suite does not yet. Returns each word's known hits.
    fn pay_debts(&mut self, probes: &[Probe]) -> Vec<FixedBitSet> {
        let none = FixedBitSet::with_capacity(self.plans.len());
        let (mut known, mut covered) = (vec![none.clone(); probes.len()], none);
        let mut hits: Vec<_> = probes
            .iter()
            .enumerate()
            .flat_map(|(index, probe)| probe.hits.iter().map(move |hit| (index, hit)))
            .collect();
        hits.sort_by_key(|(_, hit)| (!hit.known, hit.length));
        for (index, hit) in hits {
            let is_first = !covered.put(hit.rival.index());
            if !hit.known && is_first {
                self.draft.add(Place { from: hit.rival, path: &[] }, &probes[index].word[..hit.length]);
            }
            known[index].set(hit.rival.index(), hit.known || is_first);
        }
        known
    }

    fn renew_plan(&mut self, state: State) {
        let proved = self.draft.fold.proved;
        // Early proofs change the most, so plans are renewed more often at first.
        let is_stale = |made: usize| proved > made + made / 2 + self.terrain.transitions / 12;
        // A search costs in proportion to the rivals, and pays in proportion to the uses that are left.
        let pays = self.style.allowance.saturating_mul(self.uses[state.index()].max(1)) >= self.plans.len() as u64 / 2;
        if self.plans[state.index()].made.is_none_or(|made| pays && is_stale(made)) {
            let probes = self.search(state, None, &self.others(state));
            let hits = if self.style.words == Per::State { self.pay_debts(&probes) } else { Vec::new() };
            let words = probes.into_iter().map(|probe| probe.word).collect();
            self.plans[state.index()] = Plan { words, hits, made: Some(proved) };
        }
    }

    /// Adds the words of the state's plan that hit one of `rivals`, or all of them.
    fn follow_plan(&mut self, place: Place, state: State, mut rivals: Option<Vec<State>>) {
        self.renew_plan(state);
        let plan = &self.plans[state.index()];
        for (word, hits) in plan.words.iter().zip(&plan.hits) {
            let is_needed = rivals
                .as_mut()
                .is_none_or(|rivals| rivals.extract_if(.., |rival| hits.contains(rival.index())).count() > 0);
            if is_needed {
                self.draft.add(place, word);
            }
        }
    }

    fn search_here(&mut self, place: Place, state: State, rivals: &[State]) {
        if self.style.allowance > 0 {
            self.renew_plan(state);
        }
        let mut probes = self.search(state, Some(place), rivals);
        self.pay_debts(&probes);
        probes.sort_by_cached_key(|probe| self.draft.price(place, &probe.word));
        probes.iter().for_each(|probe| self.draft.add(place, &probe.word));
    }

    fn separate_each(&mut self, place: Place, mut rivals: Vec<State>) {
        self.rng.shuffle(&mut rivals);
        rivals.into_iter().for_each(|from| _ = self.separated(place, Place { from, path: &[] }));
    }
}

impl Evidence for Builder<'_> {
    fn fold(&self) -> &Fold<'_> {
        &self.draft.fold
    }

    fn identified(&mut self, place: Place, among: Option<&FixedBitSet>) -> bool {
        let fold = &mut self.draft.fold;
        let state = place.state(fold.machine);
        let class = place.class(fold).filter(|&class| fold.children(class).next().is_some());
        // Most places are new. Their rivals are all the other states, and are left unlisted.
        let mut rivals = class.map(|class| fold.rivals(class));
        if let Some(among) = among {
            rivals.get_or_insert_with(|| self.others(state)).retain(|rival| among.contains(rival.index()));
        }
        if self.plans.len() > 1 && rivals.as_ref().is_none_or(|rivals| !rivals.is_empty()) {
            match self.style.words {
                Per::State => self.follow_plan(place, state, rivals),
                Per::Class => self.search_here(place, state, &rivals.unwrap_or_else(|| self.others(state))),
                Per::Rival => self.separate_each(place, rivals.unwrap_or_else(|| self.others(state))),
            }
        } else if class.is_none() {
            self.draft.add(place, &[]);
        }
        true
    }

    fn separated(&mut self, a: Place, b: Place) -> bool {
        if !self.draft.fold.separated(a, b) {
            self.draft.separate(a, b, self.terrain.spec.separation());
            debug_assert!(self.draft.fold.separated(a, b));
        }
        true
    }
}
