//! A set of keys of a few words each, in little more memory than the keys take.
//!
//! Keys lie in the slots themselves, with linear probing. There are many small tables, so growing one needs little
//! room on the side. No key's first word is 0.

const SHARD_BITS: u32 = 4;
const FIRST_SLOTS: usize = 32;
/// How large a store may be while the one that it is filled from is still whole.
const MOST_RESERVED_WORDS: usize = 2 << 20;
/// So many keys are looked up together.
pub(super) const BATCH: usize = 256;

pub(super) struct Store {
    words: usize,
    /// Differs from that of the store that this one is filled from, whose order would otherwise crowd the first slots.
    seed: u64,
    shards: Vec<Shard>,
    slots: usize,
    len: usize,
}

struct Shard {
    keys: Vec<u64>,
    slots: usize,
    /// How many more keys it takes before it grows.
    room: usize,
}

impl Shard {
    fn new(slots: usize, words: usize) -> Self {
        Self { keys: vec![0; slots * words], slots, room: slots * 4 / 5 }
    }

    #[inline(always)]
    fn home(&self, hash: u64) -> usize {
        ((u128::from(hash) * self.slots as u128) >> 64) as usize
    }

    #[inline(always)]
    fn insert(&mut self, key: &[u64], hash: u64) -> bool {
        let mut at = self.home(hash);
        loop {
            let slot = &mut self.keys[at * key.len()..][..key.len()];
            if slot.iter().zip(key).all(|(held, word)| held == word) {
                return false;
            }
            if slot[0] == 0 {
                slot.copy_from_slice(key);
                self.room -= 1;
                return true;
            }
            at = if at + 1 == self.slots { 0 } else { at + 1 };
        }
    }
}

#[inline(always)]
fn hash(key: &[u64], seed: u64) -> u64 {
    let fold = |value: u64, factor: u64| {
        let product = u128::from(value) * u128::from(factor);
        product as u64 ^ (product >> 64) as u64
    };
    fold(key.iter().fold(seed, |hash, word| fold(hash ^ word, 0x9e37_79b9_7f4a_7c15)), 0xd6e8_feb8_6659_fd93)
}

fn shard_of(hash: u64) -> usize {
    hash as usize % (1 << SHARD_BITS)
}

impl Store {
    pub fn new(words: usize) -> Self {
        Self::with_slots(words, 0, FIRST_SLOTS)
    }

    fn with_slots(words: usize, seed: u64, slots: usize) -> Self {
        let shards = (0..1 << SHARD_BITS).map(|_| Shard::new(slots, words)).collect();
        Self { words, seed, shards, slots: slots << SHARD_BITS, len: 0 }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn bytes(&self) -> usize {
        self.slots * self.words * 8
    }

    /// Adds the keys that lie one after another in `keys`, and passes on the position of each that is new, with the key.
    pub fn extend(&mut self, keys: &[u64], on_new: impl FnMut(usize, &[u64])) {
        // With a length that it knows, the compiler unrolls the loops over a key.
        match self.words {
            1 => self.extend_by(1, keys, on_new),
            2 => self.extend_by(2, keys, on_new),
            words => self.extend_by(words, keys, on_new),
        }
    }

    #[inline(always)]
    fn extend_by(&mut self, words: usize, keys: &[u64], mut on_new: impl FnMut(usize, &[u64])) {
        let mut hashes = [0; BATCH];
        for (number, batch) in keys.chunks(BATCH * words).enumerate() {
            // Reading where each probe starts, and the line after, lets the processor wait for all of them at once.
            let mut lines = [(&0, &0); BATCH];
            for ((key, kept), line) in batch.chunks_exact(words).zip(&mut hashes).zip(&mut lines) {
                *kept = hash(key, self.seed);
                let shard = &self.shards[shard_of(*kept)];
                let home = shard.home(*kept) * words;
                *line = (&shard.keys[home], shard.keys.get(home + 5).unwrap_or(&0));
            }
            std::hint::black_box(lines[..batch.len() / words].iter().fold(0, |read, line| read ^ line.0 ^ line.1));
            for (at, (key, &hash)) in batch.chunks_exact(words).zip(&hashes).enumerate() {
                let shard = &mut self.shards[shard_of(hash)];
                if shard.insert(key, hash) {
                    on_new(number * BATCH + at, key);
                    self.len += 1;
                    if shard.room == 0 {
                        self.grow(shard_of(hash), words);
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn grow(&mut self, shard: usize, words: usize) {
        let old = &mut self.shards[shard];
        // Speed matters more while the store is small, and room once it is large.
        let slots = if old.keys.len() << SHARD_BITS <= 1 << 19 { old.slots * 4 } else { old.slots * 3 / 2 };
        let mut new = Shard::new(slots, words);
        for key in old.keys.chunks_exact(words).filter(|key| key[0] != 0) {
            new.insert(key, hash(key, self.seed));
        }
        self.slots += slots - old.slots;
        *old = new;
    }

    /// The same keys in another form. Each table is freed as soon as it is copied.
    pub fn recode(self, words: usize, recode: impl Fn(&[u64], &mut Vec<u64>)) -> Self {
        let slots = (self.slots.min(MOST_RESERVED_WORDS / words) >> SHARD_BITS).max(FIRST_SLOTS);
        let (mut store, mut keys) = (Self::with_slots(words, hash(&[1], self.seed), slots), Vec::new());
        for shard in self.shards {
            for slots in shard.keys.chunks(4 * BATCH * self.words) {
                keys.clear();
                slots.chunks_exact(self.words).filter(|key| key[0] != 0).for_each(|key| recode(key, &mut keys));
                store.extend(&keys, |_, _| {});
            }
        }
        store
    }
}
