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
}

impl Smote {
    /// The nearest members to the one at `base`; ties go to the earlier.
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
        let mut nearest = [(f64::INFINITY, base); NEIGHBOURS];
        for (member, &distance) in self.distances.iter().enumerate() {
            if distance < nearest[NEIGHBOURS - 1].0 {
                let mut place = NEIGHBOURS - 1;
                while place > 0 && distance < nearest[place - 1].0 {
                    nearest[place] = nearest[place - 1];
                    place -= 1;
                }
                nearest[place] = (distance, member);
            }
        }
        nearest.map(|(_, member)| member)
    }

    /// Appends rows to the row-major `values`, and labels to `is_case`, until the classes are equal.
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
            let all = values[column..].iter().step_by(width).copied();
            let (_, spread) = crate::cohort::mean_and_spread(all);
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
