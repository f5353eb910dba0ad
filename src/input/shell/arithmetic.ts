import type { ArithmeticBinary, ArithmeticExpression, ArithmeticUnary } from "unbash";
import type { Scope } from "./scope.js";
import { COMPUTED, unknownParts } from "./unknown.js";

/** A number, or the unknowns that it depends on. */
export type Amount = number | string;

const MAX_EXPRESSION_DEPTH = 100;

const OPERATORS = new Map<string, (a: number, b: number) => number | boolean>([
  ["+", (a, b) => a + b],
  ["-", (a, b) => a - b],
  ["*", (a, b) => a * b],
  ["/", (a, b) => Math.trunc(a / b)],
  ["%", (a, b) => a % b],
  ["**", (a, b) => a ** b],
  ["<<", (a, b) => a * 2 ** b],
  [">>", (a, b) => Math.floor(a / 2 ** b)],
  ["<", (a, b) => a < b],
  ["<=", (a, b) => a <= b],
  [">", (a, b) => a > b],
  [">=", (a, b) => a >= b],
  ["==", (a, b) => a === b],
  ["!=", (a, b) => a !== b],
  ["&&", (a, b) => a !== 0 && b !== 0],
  ["||", (a, b) => a !== 0 || b !== 0],
  [",", (_, b) => b],
]);

export function calculate(operator: string, a: Amount, b: Amount): Amount {
  if (typeof a === "string" || typeof b === "string") return unknownParts(String(a), String(b));
  const result = Number(OPERATORS.get(operator)?.(a, b));
  return Number.isSafeInteger(result) ? result : COMPUTED;
}

export function toAmount(text: string): Amount {
  // A leading zero means octal, which nobody intends.
  return /^\s*-?(?:0|[1-9]\d{0,14})\s*$/.test(text) ? Number(text) : unknownParts(text) || COMPUTED;
}

/** Evaluates `$((...))`. `expand` gives the text of an operand such as `${#HOSTS[@]}`. */
export class Arithmetic {
  private depth = 0;

  constructor(
    private readonly scope: Scope,
    private readonly expand: (operand: Extract<ArithmeticExpression, { type: "ArithmeticWord" }>) => string,
  ) {}

  evaluate(node: ArithmeticExpression | undefined): Amount {
    this.scope.spend(0.25);
    if (this.depth >= MAX_EXPRESSION_DEPTH) return COMPUTED;
    this.depth++;
    const amount = this.evaluateNode(node);
    this.depth--;
    return amount;
  }

  private evaluateNode(node: ArithmeticExpression | undefined): Amount {
    switch (node?.type) {
      case "ArithmeticWord": {
        const text = this.expand(node);
        return toAmount(
          /^(?:\$\w+|[A-Za-z_]\w*)$/.test(text) ? this.scope.text(text.replace("$", "")) : text,
        );
      }
      case "ArithmeticGroup":
        return this.evaluate(node.expression);
      case "ArithmeticTernary": {
        const test = this.evaluate(node.test);
        return typeof test === "string" ? test : this.evaluate(test ? node.consequent : node.alternate);
      }
      case "ArithmeticUnary":
        return this.unary(node);
      case "ArithmeticBinary":
        return this.binary(node);
      default:
        return COMPUTED;
    }
  }

  private unary({ operator, operand, prefix }: ArithmeticUnary): Amount {
    const before = this.evaluate(operand);
    if (operator === "!") return calculate("==", before, 0);
    if (operator !== "++" && operator !== "--") return calculate(operator, 0, before);
    const after = this.assign(operand, calculate(operator[0], before, 1));
    return prefix ? after : before;
  }

  private binary({ operator, left, right }: ArithmeticBinary): Amount {
    if (operator === "=") return this.assign(left, this.evaluate(right));
    const assigns = operator.endsWith("=") && !OPERATORS.has(operator);
    const result = calculate(
      assigns ? operator.slice(0, -1) : operator,
      this.evaluate(left),
      this.evaluate(right),
    );
    return assigns ? this.assign(left, result) : result;
  }

  private assign(target: ArithmeticExpression, value: Amount): Amount {
    if (target.type === "ArithmeticWord") this.scope.set(target.value, [String(value)]);
    return value;
  }
}
