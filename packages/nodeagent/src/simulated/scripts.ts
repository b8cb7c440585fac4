// Which behaviour each container of a simulated node has been given, by its pod's annotation or by the node's rules.
import {
  type Behaviour,
  checkContainersExist,
  equalJson,
  messageOf,
  type Node,
  type ParsedPodRule,
  POD_RULES_ANNOTATION,
  type Pod,
  parseBehaviours,
  parsePodRules,
  SIMULATE_ANNOTATION,
} from '@coracle/api';
import { allContainers } from '../model/pod.ts';

/** A behaviour, and how far the container has got with it. */
export interface Script {
  readonly behaviour: Behaviour;
  /** When it was given. Its delays count from then for a container that was running already. */
  readonly since: number;
  /** How many runs it has ended. */
  exits: number;
}

export type Complain = (subject: Pod | Node, annotation: string, problem: string) => void;

export class Scripts {
  readonly #complain: Complain;
  /** By the pod's uid and the container's name. Most pods have none. */
  readonly #scripts = new Map<string, Map<string, Script>>();
  #rules: ParsedPodRule[] = [];
  #rulesText: string | undefined;

  constructor(complain: Complain) {
    this.#complain = complain;
  }

  of(podUid: string, container: string): Script | undefined {
    return this.#scripts.get(podUid)?.get(container);
  }

  /** Returns whether the rules have changed. */
  readRules(node: Node): boolean {
    const text = node.metadata.annotations?.[POD_RULES_ANNOTATION];
    if (text === this.#rulesText) return false;
    this.#rulesText = text;
    this.#rules = [];
    try {
      if (text) this.#rules = parsePodRules(text);
    } catch (error) {
      this.#complain(node, POD_RULES_ANNOTATION, messageOf(error));
    }
    return true;
  }

  /** Returns the containers whose behaviour has changed. `previous` is the pod as it was last read. */
  readPod(pod: Pod, previous: Pod | undefined): string[] {
    const own = this.#annotated(pod, previous);
    const known = this.#scripts.get(pod.metadata.uid);
    if (!known && own.length + this.#rules.length === 0) return [];

    const scripts = known ?? new Map<string, Script>();
    const rules = this.#rules.filter((rule) => rule.matches(pod)).reverse();
    const changed: string[] = [];
    for (const { name, image } of allContainers(pod)) {
      const sources = [own, ...rules.filter((rule) => (rule.image ?? image) === image).map((rule) => rule.behaviours)];
      const behaviour = sources.map((each) => behaviourFor(name, each, pod)).find(Boolean);
      if (equalJson(behaviour, scripts.get(name)?.behaviour)) continue;
      if (behaviour) scripts.set(name, { behaviour, since: Date.now(), exits: 0 });
      else scripts.delete(name);
      changed.push(name);
    }
    if (scripts.size > 0) this.#scripts.set(pod.metadata.uid, scripts);
    else this.forget(pod.metadata.uid);
    return changed;
  }

  forget(podUid: string): void {
    this.#scripts.delete(podUid);
  }

  #annotated(pod: Pod, previous: Pod | undefined): Behaviour[] {
    const text = pod.metadata.annotations?.[SIMULATE_ANNOTATION];
    if (!text) return [];
    try {
      const behaviours = parseBehaviours(text);
      checkContainersExist(behaviours, pod);
      return behaviours;
    } catch (error) {
      const isNews = text !== previous?.metadata.annotations?.[SIMULATE_ANNOTATION];
      if (isNews) this.#complain(pod, SIMULATE_ANNOTATION, messageOf(error));
      return [];
    }
  }
}

function behaviourFor(name: string, behaviours: readonly Behaviour[], { spec }: Pod): Behaviour | undefined {
  const named = behaviours.find(({ container }) => container === name);
  if (named || !spec.containers.some((each) => each.name === name)) return named;
  return behaviours.find(({ container }) => container === undefined);
}
