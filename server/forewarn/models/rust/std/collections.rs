macro_rules! define_map {
    ($name:ident) => {
        #[derive(Clone, Debug)]
        pub struct $name<K, V> { entries: Vec<(K, V)> }

        impl<K, V> $name<K, V> {
            pub fn new() -> Self { $name { entries: Vec::new() } }
            pub fn len(&self) -> usize { self.entries.len() }
            pub fn is_empty(&self) -> bool { self.len() == 0 }
            pub fn contains_key<Q>(&self, key: &Q) -> bool { self.position(key).is_some() }
            pub fn get<Q>(&self, key: &Q) -> Option<&V> { Some(&self.entries[self.position(key)?].1) }

            pub fn insert(&mut self, key: K, value: V) -> Option<V> {
                match self.position(&key) {
                    Some(index) => Some(crate::mem::replace(&mut self.entries[index].1, value)),
                    None => { self.entries.push((key, value)); None }
                }
            }

            fn position<Q>(&self, key: &Q) -> Option<usize> { position_of(&self.entries, key) }
        }

        impl<K, V, const N: usize> From<[(K, V); N]> for $name<K, V> {
            fn from(entries: [(K, V); N]) -> Self {
                let mut map = Self::new();
                for (key, value) in entries { map.insert(key, value); }
                map
            }
        }

        impl<K, V, Q> crate::ops::Index<&Q> for $name<K, V> {
            type Output = V;
            fn index(&self, key: &Q) -> &V { self.get(key).expect("no entry found for key") }
        }
    };
}

/// Returns the index of `key` in `entries`. The result is known only for numbers and strings,
/// whose order and hash are consistent with their equality.
fn position_of<K, V, Q>(entries: &[(K, V)], key: &Q) -> Option<usize>;

define_map!(HashMap);
define_map!(BTreeMap);
