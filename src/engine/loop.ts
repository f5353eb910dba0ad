import { NO_REQUEST } from "../events/events.js";
import { Alarm } from "../kernel/alarm.js";
import { callback } from "../kernel/callback.js";
import { SglangError } from "../kernel/errors.js";
import type { Task } from "../kernel/kernel.js";
import { US_PER_S } from "../kernel/time.js";
import type { ServerConfig } from "../scenario/deployment.js";
import { stageCount } from "../scenario/stages.js";
import type { RankLoad, StepTimer } from "../timing/step.js";
import type { LoopControl, World } from "../transfer/context.js";
import { Jump } from "./jump.js";
import { Pace, POLL_US } from "./pace.js";
import type { Scheduler } from "./scheduler.js";

/** Health probes and the search for stalls look at when a worker last gave output, and allow more than this. */
const LONGEST_JUMP_US = US_PER_S;

const isExtend = ({ phase }: RankLoad): boolean => phase === "extend";
const NO_LOAD: RankLoad = { phase: "decode", requests: 0, newTokens: 0, contextTokens: 0, attentionPairs: 0 };

/** `busy` runs every pass, as SGLang does, and is the oracle for `skipping`, which leaves out those that change nothing and jumps over steady decode steps. */
export type Driver = "skipping" | "busy";

export interface LoopOptions {
  readonly config: ServerConfig;
  readonly timer: StepTimer;
  readonly driver: Driver;
  /** An exception has reached the top of a scheduler. */
  readonly crash: (scheduler: Scheduler, error: SglangError) => void;
}

/** Runs schedulers that step together, the DP-attention ranks and pipeline stages of a worker, in simulated time. */
export class Loop implements LoopControl {
  readonly id: number;
  /** By pipeline stage, then DP rank. */
  readonly stages: Scheduler[][] = [];
  /** The sum of the steps launched in which some rank ran prompts. */
  promptBusyUs = 0;
  private schedulers: Scheduler[] = [];
  private readonly loads: RankLoad[] = [];
  private readonly alarm: Alarm;
  /** How many passes must change nothing before none ever will. */
  private readonly quietCycle: number;
  private quietPasses = 0;
  private changes = 0;
  private passUs = 0;
  private quietSinceUs = 0;
  private readonly pace: Pace;
  /** Absent where every step is watched. */
  private readonly jump: Jump | undefined;
  private spinning: Task | undefined;
  private state: "new" | "asleep" | "jumping" | "awake" | "stopped" = "new";

  constructor(
    private readonly world: World,
    private readonly options: LoopOptions,
  ) {
    const { config } = options;
    this.id = world.kernel.newActor();
    // Deadlines only wake the loop. Timeouts fire inside SGLang's polls, or not at all.
    this.alarm = new Alarm(world.kernel, this.wake);
    this.quietCycle = config.role === "decode" ? config.pollingInterval : 2 * stageCount(config) - 1;
    this.pace = new Pace(config.overlap, options.timer.scheduleUs);
    const jumps = options.driver === "skipping" && !world.tracer.detailed && config.role !== "prefill";
    this.jump = jumps ? new Jump(this.pace) : undefined;
  }

  get gpuFreeUs(): number {
    return this.pace.gpuFreeUs;
  }

  /** How long the GPUs have been running steps. */
  get busyUs(): number {
    return this.pace.busyUs - Math.max(0, this.pace.gpuFreeUs - this.world.kernel.nowUs);
  }

  start(): void {
    this.schedulers = this.stages.flat();
    this.passUs = this.world.kernel.nowUs;
    this.rest();
  }

  stop(): void {
    this.state = "stopped";
    this.alarm.set(Infinity);
  }

  readonly wake = callback((): void => {
    this.quietPasses = 0;
    if (this.spinning) this.world.kernel.setBackground(this.spinning, false);
    if (this.state !== "asleep") return this.catchUp();
    // The pass that a spinning loop would run next.
    const { nowUs, actor } = this.world.kernel;
    let passes = Math.max(1, Math.ceil((nowUs - this.passUs) / POLL_US));
    if (this.passUs + passes * POLL_US === nowUs && actor > this.id) passes++;
    for (const scheduler of this.schedulers) scheduler.skip(passes - 1);
    this.schedule(this.passUs + passes * POLL_US);
  });

  /** Ends a jump at the present. */
  catchUp(): void {
    const { jump } = this;
    if (!jump || this.state !== "jumping") return;
    const { nowUs, actor } = this.world.kernel;
    const passes = jump.land(actor > this.id ? nowUs + 1 : nowUs);
    if (passes > 0) for (const scheduler of this.schedulers) scheduler.jump(jump.timesUs, passes);
    this.alarm.set(Infinity);
    this.schedule(jump.timesUs[passes]);
  }

  readonly block = callback((untilUs: number): void => {
    this.pace.blockedUntilUs = Math.max(this.pace.blockedUntilUs, this.world.kernel.nowUs, untilUs);
  });

  private schedule(timeUs: number): void {
    this.state = "awake";
    this.world.kernel.at(timeUs, this.pass, this.id);
  }

  /** Ends the previous pass and begins the next. */
  private readonly pass = callback((): void => {
    this.spinning = undefined;
    if (this.state === "stopped") return;
    const { nowUs } = this.world.kernel;
    this.passUs = nowUs;
    if (this.quietPasses++ === 0) this.quietSinceUs = nowUs;
    let current = this.schedulers[0];
    let changes = 0;
    let stepUs = 0;
    let hasPrompts = false;
    try {
      for (current of this.schedulers) current.finish();
      for (const stage of this.stages) {
        let launched = false;
        let promptsOnly = false;
        for (current of stage) if (current.admit()) promptsOnly = true;
        for (let i = 0; i < stage.length; i++) {
          current = stage[i];
          this.loads[i] = current.launch(promptsOnly) ? current.load : NO_LOAD;
          launched ||= this.loads[i] !== NO_LOAD;
          changes += current.rank.changes;
        }
        if (!launched) continue;
        stepUs = Math.max(stepUs, this.timeStep());
        // The thread that launches a prompt's kernels cannot take the previous batch's result meanwhile.
        hasPrompts ||= this.loads.some(isExtend);
        if (hasPrompts) this.block(nowUs + Math.floor(this.options.timer.launchUs / this.stages.length));
      }
    } catch (error) {
      return this.fail(current, error);
    }
    if (hasPrompts) this.promptBusyUs += stepUs;
    const nextUs = this.pace.pass(nowUs, stepUs);
    if (stepUs > 0 && this.world.tracer.detailed) this.showStep(stepUs);
    if (changes !== this.changes) this.quietPasses = 0;
    this.changes = changes;

    if (nextUs === Infinity) this.stop();
    else if (this.quietPasses < this.quietCycle) this.schedule(nextUs);
    else if (stepUs > 0) this.jumpOrSchedule(nextUs);
    else if (nextUs > nowUs + POLL_US) this.schedule(nextUs);
    else this.rest();
  });

  private jumpOrSchedule(nextUs: number): void {
    let passes = this.jump ? Infinity : 0;
    for (const scheduler of this.schedulers)
      if (passes > 1) passes = Math.min(passes, scheduler.steadyPasses);
    if (!this.jump || passes <= 1) return this.schedule(nextUs);
    const limitUs = Math.min(this.passUs + LONGEST_JUMP_US, this.nextDeadlineUs(this.quietSinceUs));
    if (limitUs <= nextUs) return this.schedule(nextUs);
    this.state = "jumping";
    this.alarm.set(this.jump.plan(nextUs, limitUs, passes, this.timeNextStep));
  }

  private readonly timeNextStep = callback((): number => {
    for (const load of this.loads) {
      load.contextTokens += load.requests;
      load.attentionPairs += load.requests;
    }
    return this.timeStep();
  });

  private timeStep(): number {
    // The timer's figure is for all of a pipeline's stages.
    return Math.ceil(this.options.timer.stepUs(this.loads) / this.stages.length);
  }

  private showStep(durationUs: number): void {
    const { kernel, tracer } = this.world;
    const endUs = this.gpuFreeUs;
    tracer.emit("step", NO_REQUEST, { loop: this.id, durationUs, endUs });
    for (const scheduler of this.schedulers) {
      const written = scheduler.afterForward();
      if (written) kernel.at(endUs, () => this.state !== "stopped" && written());
    }
  }

  private rest(): void {
    const { kernel } = this.world;
    // A deadline that came up during the last polling cycle has not been seen by every poll yet.
    const sinceUs = kernel.nowUs - (this.quietCycle - 1) * POLL_US;
    const deadlineUs = this.nextDeadlineUs(sinceUs);
    if (deadlineUs <= kernel.nowUs) return this.schedule(kernel.nowUs + POLL_US);
    this.alarm.set(deadlineUs);
    if (this.options.driver === "skipping") this.state = "asleep";
    else this.spin();
  }

  private nextDeadlineUs(afterUs: number): number {
    let deadlineUs = Infinity;
    for (const scheduler of this.schedulers)
      deadlineUs = Math.min(deadlineUs, scheduler.nextDeadlineUs(afterUs));
    return deadlineUs;
  }

  /** Polls on regardless. These passes are not work still to do, so a run ends when it would have anyway. */
  private spin(): void {
    const { kernel } = this.world;
    this.state = "awake";
    this.spinning = kernel.at(kernel.nowUs + POLL_US, this.pass, this.id);
    kernel.setBackground(this.spinning, true);
  }

  private fail(scheduler: Scheduler, error: unknown): void {
    this.stop();
    if (!(error instanceof SglangError)) throw error;
    this.options.crash(scheduler, error);
  }
}
