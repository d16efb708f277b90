// sorter ROUNDS: allocation, hashing and sorting, on the main thread and on another.
use std::collections::HashMap;

#[inline(never)]
fn churn(rounds: u64) -> usize {
    let mut total = 0;
    for round in 0..rounds {
        let map: HashMap<String, u64> = (0..5000).map(|i| (format!("{}", i * 7919 + round), i)).collect();
        let mut keys: Vec<&String> = map.keys().collect();
        keys.sort();
        total += keys[0].len();
    }
    total
}

fn main() {
    let rounds: u64 = std::env::args().nth(1).unwrap().parse().unwrap();
    let other = std::thread::spawn(move || churn(rounds) + 1);
    println!("{}", churn(rounds) + other.join().unwrap());
}
