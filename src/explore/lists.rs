//! A list for each id, all in one allocation.

use std::marker::PhantomData;

use cranelift_entity::EntityRef;

#[derive(Clone, Debug)]
pub struct Lists<K, V> {
    starts: Vec<u32>,
    values: Vec<V>,
    key: PhantomData<K>,
}

impl<K, V> Default for Lists<K, V> {
    fn default() -> Self {
        Self { starts: vec![0], values: Vec::new(), key: PhantomData }
    }
}

impl<K: EntityRef, V: Copy> Lists<K, V> {
    /// Sorts values into the lists of `keys` ids. Each list keeps the order of `pairs`.
    pub fn grouped(keys: usize, pairs: impl Iterator<Item = (K, V)> + Clone) -> Self {
        let mut starts = vec![0_u32; keys + 1];
        pairs.clone().for_each(|(key, _)| starts[key.index() + 1] += 1);
        (0..keys).for_each(|key| starts[key + 1] += starts[key]);
        let mut values = pairs.clone().next().map_or(Vec::new(), |(_, any)| vec![any; starts[keys] as usize]);
        let mut next = starts.clone();
        for (key, value) in pairs {
            values[next[key.index()] as usize] = value;
            next[key.index()] += 1;
        }
        Self { starts, values, key: PhantomData }
    }

    /// Adds the list of the next id.
    pub fn push(&mut self, list: impl IntoIterator<Item = V>) -> K {
        self.values.extend(list);
        self.starts.push(self.values.len() as u32);
        K::new(self.starts.len() - 2)
    }

    pub fn keys(&self) -> impl ExactSizeIterator<Item = K> + Clone + use<K, V> {
        (0..self.starts.len() - 1).map(K::new)
    }

    /// Every value with the id of its list.
    pub fn pairs(&self) -> impl Iterator<Item = (K, V)> + Clone {
        self.keys().flat_map(|key| self[key].iter().map(move |&value| (key, value)))
    }
}

impl<K: EntityRef, V> std::ops::Index<K> for Lists<K, V> {
    type Output = [V];

    fn index(&self, key: K) -> &[V] {
        &self.values[self.starts[key.index()] as usize..self.starts[key.index() + 1] as usize]
    }
}
