import { distance } from "fastest-levenshtein";

/** Makes a function that finds the candidate that a word is most likely a slip for, if one is close. */
export function suggester(candidates: readonly string[]): (word: string) => string | undefined {
  const spellings = candidates.map(bare);
  return (word) => {
    const target = bare(word);
    let best: string | undefined;
    let bestDistance = target.length < 4 ? 1 : target.length < 6 ? 2 : 3;
    for (const [i, spelling] of spellings.entries()) {
      if (Math.abs(spelling.length - target.length) >= bestDistance) continue;
      const edits = distance(target, spelling);
      if (edits < bestDistance) [best, bestDistance] = [candidates[i], edits];
    }
    return best;
  };
}

function bare(word: string): string {
  return word.toLowerCase().replace(/[-_ ]/g, "");
}
