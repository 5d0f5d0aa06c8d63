"""Day surgery, in the habits of a health-service course: a class of parameters, an event log of dicts, and a trial."""
# ruff: noqa

import contextlib
import functools
import math
import random
import sys

import simpy


class g:
    inter_arrival = 9
    stages = {"admit": {"mu": 1.8, "sigma": 0.3}, "theatre": {"mu": 3.1, "sigma": 0.4}, "ward": {"mu": 4, "sigma": 0.3}}
    staff = {"admit": 1, "theatre": 3, "ward": 8}
    warm_up_period = 1440
    sim_duration = 20_000
    number_of_runs = int(25 * (float(sys.argv[1]) if len(sys.argv) > 1 else 1.0)) + 1


@functools.cache
def demand(hour):
    return 1 + 0.4 * math.sin(hour / 24 * 2 * math.pi)


class Patient:
    def __init__(self, p_id):
        self.id = p_id
        self.priority = random.randint(1, 3)
        self.q_time_admit = 0
        self.q_time_theatre = 0
        self.q_time_ward = 0


class Model:
    def __init__(self, run_number):
        self.env = simpy.Environment()
        self.run_number = run_number
        self.patient_counter = 0
        self.event_log = []
        self.results = []
        self.busy = dict.fromkeys(g.staff, 0.0)
        for stage, number in g.staff.items():
            setattr(self, stage, simpy.PriorityResource(self.env, capacity=number))

    def record(self, patient, event, **details):
        self.event_log.append({"patient": patient.id, "event": event, "time": self.env.now, **details})

    @contextlib.contextmanager
    def timed(self, stage):
        start = self.env.now
        yield
        self.busy[stage] += self.env.now - start

    def generator_patient_arrivals(self):
        while True:
            self.patient_counter += 1
            self.env.process(self.attend(Patient(self.patient_counter)))
            yield self.env.timeout(random.expovariate(demand(int(self.env.now // 60) % 24) / g.inter_arrival))

    def attend(self, patient):
        for stage, parameters in g.stages.items():
            start_q = self.env.now
            with getattr(self, stage).request(priority=patient.priority) as req:
                yield req
                setattr(patient, f"q_time_{stage}", self.env.now - start_q)
                if patient.priority == 1:
                    self.record(patient, f"{stage}_begins", run=self.run_number, **parameters)
                with self.timed(stage):
                    yield self.env.timeout(random.lognormvariate(**parameters))
        if self.env.now > g.warm_up_period:
            self.results.append(vars(patient).copy())

    def run(self):
        self.env.process(self.generator_patient_arrivals())
        self.env.run(until=g.sim_duration + g.warm_up_period)


random.seed(1)
for run in range(g.number_of_runs):
    model = Model(run)
    model.run()
    waits = [row["q_time_theatre"] for row in model.results]
    print(f"Run {run + 1}: {sum(waits) / len(waits):.2f}", len(model.event_log), model.busy, model.results[-1])
print(model.event_log[-1])
