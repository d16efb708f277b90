// Rust with generics, closures and a trait method. The standard library brings its own debug information.
use std::collections::BTreeMap;

mod tally {
    pub struct Counter(pub usize);

    impl Iterator for Counter {
        type Item = usize;

        #[inline(never)]
        fn next(&mut self) -> Option<usize> {
            self.0 = self.0.checked_sub(1)?;
            Some(self.0)
        }
    }

    #[inline(never)]
    pub fn total<T: Iterator<Item = usize>>(items: T) -> usize {
        items.map(|item| item * item).sum()
    }
}

fn main() {
    let mut words = BTreeMap::new();
    for word in std::env::args() {
        *words.entry(word.to_uppercase()).or_insert(0) += tally::total(tally::Counter(word.len()));
    }
    println!("{:?}", words);
}
