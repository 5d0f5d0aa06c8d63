"""An experiment: how many agents should a call centre have, and should it turn callers away when the queue is long?"""

import simpy

import analysis
import sim


def caller(env, number, agents, line):
    env.emit("called", number)
    if line.decide(min(len(agents.queue), 9)) == 0:
        env.cost.charge(8.0)
        env.emit("turned away", number)
        return
    with agents.request() as turn:
        with env.cost.holding(1.0):
            yield turn
        env.emit("answered", number)
        yield env.timeout(env.stream("talk", number).exponential(4.0))  # the same caller, whatever the policy
    env.emit("done", number)


def calls(env, agents, line, rate):
    for number in range(10**9):
        yield env.timeout(env.stream("calls").exponential(1 / rate))
        env.process(caller(env, number, agents, line))


def centre(env, staff=5, rate=1.0):
    agents = simpy.Resource(env, staff)
    sim.watch(env, "agents", agents)
    env.cost.add_rate(0.5 * staff)
    env.process(calls(env, agents, env.agent("line", states=10, actions=2), rate))


def take_all(state):
    return 1


def cap_queue(state):
    return int(state[0] < 4)


if __name__ == "__main__":
    policies = {"take all": take_all, "cap the queue": cap_queue}
    result = sim.experiment(centre, policies, grid={"staff": [4, 5, 6, 7]}, until=480, log=True, out="runs/staffing")
    print(result)
    print(analysis.differences_table(analysis.differences(result.summary)))
    print(analysis.percentiles(analysis.durations(result.events, "called", ["answered", "turned away"])))
    print("The report is in", analysis.report("runs/staffing"))
