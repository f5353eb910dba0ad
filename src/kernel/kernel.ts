import TinyQueue from "tinyqueue";

/** The actor of everything but scheduler loops. It sorts first, so a loop sees what arrives at its own instant. */
const ENVIRONMENT = 0;

export interface Task {
  readonly timeUs: number;
  readonly actor: number;
  readonly sequence: number;
  readonly run: () => void;
  /** A background task, such as a periodic probe, does not count as work still to do. */
  background: boolean;
}

function order(a: Task, b: Task): number {
  return a.timeUs - b.timeUs || a.actor - b.actor || a.sequence - b.sequence;
}

/** The clock and the event queue. Ties order by time, actor, sequence. */
export class Kernel {
  nowUs = 0;
  /** The last actor to have had its turn at this instant. */
  actor = ENVIRONMENT;
  /** Tasks still to run, background ones aside. At zero, nothing more happens by itself. */
  pending = 0;
  private ranUs = -1;
  private sequence = 0;
  private actors = ENVIRONMENT;
  private readonly tasks = new TinyQueue<Task>([], order);
  /** A task that comes before all in the queue. A third of them do, and so never enter it. */
  private soonest: Task | undefined = undefined;

  newActor(): number {
    return ++this.actors;
  }

  at(timeUs: number, run: () => void, actor = ENVIRONMENT): Task {
    const task = { timeUs, actor, sequence: this.sequence++, run, background: false };
    const first = this.soonest ?? this.tasks.peek();
    if (first && order(first, task) < 0) this.tasks.push(task);
    else {
      if (this.soonest) this.tasks.push(this.soonest);
      this.soonest = task;
    }
    this.pending++;
    return task;
  }

  after(delayUs: number, run: () => void): Task {
    return this.at(this.nowUs + delayUs, run);
  }

  /** Only for a task that has not run yet. */
  setBackground(task: Task, background: boolean): void {
    if (task.background === background) return;
    task.background = background;
    this.pending += background ? -1 : 1;
  }

  /** When the next task is due, or Infinity. */
  get nextUs(): number {
    return (this.soonest ?? this.tasks.peek())?.timeUs ?? Infinity;
  }

  step(): void {
    const task = this.soonest ?? this.tasks.pop();
    if (!task) return;
    this.soonest = undefined;
    // A task that a later actor sets for the same instant still runs after the earlier actors' turn.
    this.actor = task.timeUs === this.ranUs ? Math.max(this.actor, task.actor) : task.actor;
    this.nowUs = this.ranUs = task.timeUs;
    if (!task.background) this.pending--;
    task.run();
  }
}
