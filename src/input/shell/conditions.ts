import type { TestExpression, Word } from "unbash";
import { type Amount, calculate, toAmount } from "./arithmetic.js";
import type { Expander } from "./expand.js";
import { COMPUTED, isKnown, isUnset, isWhollyUnknown, unknownParts } from "./unknown.js";

/** Whether a command succeeds, or the unknowns that it depends on. */
export type Truth = boolean | string;

const COMPARISONS = new Map(
  Object.entries({ "-eq": "==", "-ne": "!=", "-lt": "<", "-le": "<=", "-gt": ">", "-ge": ">=" }),
);

export function not(truth: Truth): Truth {
  return typeof truth === "boolean" ? !truth : truth;
}

export function isNonZero(amount: Amount): Truth {
  return typeof amount === "number" ? amount !== 0 : amount;
}

/** `decisive` is the value that settles the whole: true for "or", false for "and". */
export function combine(truths: readonly Truth[], decisive: boolean): Truth {
  if (truths.includes(decisive)) return decisive;
  return unknownParts(...truths.map(String)) || !decisive;
}

/** The arguments of `test` or `[`. */
export function testWords(words: readonly string[]): Truth {
  if (words[0] === "!" && words[1] !== "!") return not(testWords(words.slice(1)));
  if (words.length === 0) return false;
  if (words.length === 1) return unary("-n", words[0]);
  if (words.length === 2) return unary(words[0], words[1]);
  if (words.length === 3) return binary(words[1], words[0], words[2]);
  return unknownParts(...words) || COMPUTED;
}

/** The inside of `[[ ]]`. */
export function testExpression(node: TestExpression, expander: Expander): Truth {
  switch (node.type) {
    case "TestUnary":
      return unary(node.operator, expander.text(node.operand));
    case "TestBinary": {
      const left = expander.text(node.left);
      if (node.operator === "==" || node.operator === "=") return matches(left, node.right, expander);
      if (node.operator === "!=") return not(matches(left, node.right, expander));
      return binary(node.operator, left, expander.text(node.right));
    }
    case "TestLogical": {
      const truths = node.operands.map((operand) => testExpression(operand, expander));
      return combine(truths, node.operator === "||");
    }
    case "TestNot": {
      const truth = testExpression(node.operand, expander);
      return node.negations.length % 2 === 1 ? not(truth) : truth;
    }
    case "TestGroup":
      return testExpression(node.expression, expander);
  }
}

/** Matches a `case` or `[[ ]]` pattern. Of the wildcards, only a star at either end is worked out. */
export function matches(text: string, pattern: Word, expander: Expander): Truth {
  const glob = expander.text(pattern);
  const wildcards = pattern.parts?.filter(({ type }) => type === "Glob" || type === "ExtendedGlob") ?? [];
  if (wildcards.length === 0) return binary("=", text, glob);
  if (glob === "*") return true;
  if (!isKnown(text + glob)) return unknownParts(text, glob);
  const [opens, closes] = [glob.startsWith("*"), glob.endsWith("*")];
  if (wildcards.length !== Number(opens) + Number(closes)) return COMPUTED;
  const fixed = glob.slice(opens ? 1 : 0, closes ? -1 : undefined);
  if (opens && closes) return text.includes(fixed);
  return opens ? text.endsWith(fixed) : text.startsWith(fixed);
}

function unary(operator: string, text: string): Truth {
  if (operator !== "-z" && operator !== "-n") return COMPUTED;
  if (isWhollyUnknown(text) && !isUnset(text)) return text;
  return (text === "" || isUnset(text)) === (operator === "-z");
}

function binary(operator: string, left: string, right: string): Truth {
  if (!isKnown(left + right)) return unknownParts(left, right);
  if (operator === "=" || operator === "==") return left === right;
  if (operator === "!=") return left !== right;
  const comparison = COMPARISONS.get(operator);
  return comparison ? isNonZero(calculate(comparison, toAmount(left), toAmount(right))) : COMPUTED;
}
