import type { Kernel, Task } from "./kernel.js";

/**
 * A deadline that moves often and seldom fires. Moving it later costs nothing: the queued task
 * stays where it is and queues itself again when it finds that it is early.
 */
export class Alarm {
  private dueUs = Infinity;
  private task: Task | undefined;

  constructor(
    private readonly kernel: Kernel,
    private readonly ring: () => void,
  ) {}

  /** Infinity turns the alarm off. */
  set(dueUs: number): void {
    this.dueUs = dueUs;
    const { kernel, task } = this;
    if (task && task.timeUs <= dueUs) {
      kernel.setBackground(task, dueUs === Infinity);
    } else if (dueUs !== Infinity) {
      if (task) kernel.setBackground(task, true);
      const queued = kernel.at(dueUs, () => this.fire(queued));
      this.task = queued;
    }
  }

  private fire(task: Task): void {
    if (task !== this.task) return;
    this.task = undefined;
    if (this.dueUs > this.kernel.nowUs) return this.set(this.dueUs);
    this.dueUs = Infinity;
    this.ring();
  }
}
