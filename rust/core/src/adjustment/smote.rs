//! SMOTE: new rows of the smaller class, each on the line from a real row to one of its near neighbours.

use rand::RngExt;
use rand::seq::SliceRandom;

use crate::random::Random;

const NEIGHBOURS: usize = 5;

#[derive(Default)]
pub struct Smote {
    /// The smaller class, standardised, column by column.
    scaled: Vec<f64>,
    members: Vec<usize>,
    distances: Vec<f64>,
    keys: Vec<u64>,
}

impl Smote {
    /// The nearest members to the one at `base`; ties go to the earlier.
    #[inline(always)]
    fn nearest(&mut self, base: usize) -> [usize; NEIGHBOURS] {
        self.distances.clear();
        self.distances.resize(self.members.len(), 0.0);
        for column in self.scaled.chunks_exact(self.members.len()) {
            let own = column[base];
            self.distances
                .iter_mut()
                .zip(column)
                .for_each(|(sum, value)| *sum += (value - own) * (value - own));
        }
        self.distances[base] = f64::INFINITY;
        // Distances order as their bits do. With the member's number in the last bits, each neighbour is a
        // plain minimum, which has no branch to mispredict.
        let number = self.members.len().next_power_of_two() as u64 - 1;
        self.keys.clear();
        self.keys.extend(
            (0..).zip(&self.distances).map(|(member, distance)| distance.to_bits() & !number | member),
        );
        let mut nearest = [base; NEIGHBOURS];
        let mut floor = 0;
        for member in nearest.iter_mut().take(self.members.len() - 1) {
            let key =
                floor + self.keys.iter().fold(u64::MAX, |least, key| least.min(key.wrapping_sub(floor)));
            (*member, floor) = ((key & number) as usize, key + 1);
        }
        nearest
    }

    /// Appends rows to the row-major `values`, and labels to `is_case`, until the classes are equal.
    #[inline(always)]
    pub fn balance(&mut self, values: &mut Vec<f64>, is_case: &mut Vec<bool>, random: &mut Random) {
        let rows = is_case.len();
        let (width, smaller) =
            (values.len() / rows.max(1), 2 * is_case.iter().filter(|&&case| case).count() < rows);
        self.members.clear();
        self.members.extend((0..rows).filter(|&row| is_case[row] == smaller));
        let (count, needed) = (self.members.len(), rows - 2 * self.members.len());
        if count == 0 || needed == 0 {
            return;
        }
        // The first members of this order make one row more than the others.
        self.members.shuffle(random);
        self.scaled.clear();
        for column in 0..width {
            // One pass suffices, since values are taken relative to the first.
            let shifted = values[column..].iter().step_by(width).map(|value| value - values[column]);
            let (sum, squares) =
                shifted.fold((0.0, 0.0), |(sum, squares), value| (sum + value, squares + value * value));
            let spread = (squares - sum * sum / rows as f64).sqrt();
            let scale = if spread > 0.0 { spread.recip() } else { 0.0 };
            self.scaled.extend(self.members.iter().map(|&row| values[row * width + column] * scale));
        }
        for base in 0..count.min(needed) {
            let nearest = self.nearest(base);
            for _ in 0..needed / count + usize::from(base < needed % count) {
                let neighbour =
                    nearest[random.random_range(0..(count - 1).clamp(1, NEIGHBOURS) as u32) as usize];
                let (from, to, along) =
                    (self.members[base] * width, self.members[neighbour] * width, random.random::<f64>());
                for column in 0..width {
                    values
                        .push(values[from + column] + along * (values[to + column] - values[from + column]));
                }
            }
        }
        is_case.resize(rows + needed, smaller);
    }
}
