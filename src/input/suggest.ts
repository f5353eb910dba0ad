import { distance } from "fastest-levenshtein";

/** The candidate that `word` is most likely a slip for, if one is close. */
export function suggest(word: string, candidates: Iterable<string>): string | undefined {
  const target = bare(word);
  let best: string | undefined;
  let bestDistance = target.length < 4 ? 1 : target.length < 6 ? 2 : 3;
  for (const candidate of candidates) {
    const spelling = bare(candidate);
    if (Math.abs(spelling.length - target.length) >= bestDistance) continue;
    const edits = distance(target, spelling);
    if (edits < bestDistance) [best, bestDistance] = [candidate, edits];
  }
  return best;
}

function bare(word: string): string {
  return word.toLowerCase().replace(/[-_ ]/g, "");
}
